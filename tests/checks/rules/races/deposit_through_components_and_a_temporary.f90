module plasma
  type particle
    real :: charge
    integer :: cell
  end type
  type mesh
    real :: rho(64)
  end type
contains
  subroutine wrong(p, g)
    type(particle) :: p(:)
    type(mesh) :: g
    !$omp target teams distribute parallel do private(old)
    do i = 1, size(p)
      old = g%rho(p(i)%cell)
      g%rho(p(i)%cell) = old + p(i)%charge  ! expect: data-race
    end do
  end subroutine
  subroutine right(p, order, charge)
    type(particle) :: p(:)
    integer :: order(:)
    real :: charge(:)
    !$omp target teams distribute parallel do
    do i = 1, size(p)
      charge(order(i)) = p(i)%charge
    end do
  end subroutine
end module
