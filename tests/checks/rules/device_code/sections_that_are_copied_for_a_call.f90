module slices
  type particle
    real :: x, v
  end type
contains
  subroutine packed(a)
    !$omp declare target
    real :: a(*)
    a(1) = 0
  end subroutine
  subroutine declared_contiguous(a)
    !$omp declare target
    real, contiguous :: a(:)
    a(1) = 0
  end subroutine
  subroutine strided(a)
    !$omp declare target
    real :: a(:)
    a(1) = 0
  end subroutine
  subroutine wrong(q, p, n)
    real :: q(n, 5, n)
    type(particle) :: p(4, n)
    !$omp target teams loop
    do i = 1, n
      call packed(q(1, :, i))  ! expect: device-allocation
      call packed(q(1:n:2, 1, i))  ! expect: device-allocation
      call packed(q(2:3, :, i))  ! expect: device-allocation
      call declared_contiguous(p(:, i)%x)  ! expect: device-allocation
    end do
  end subroutine
  subroutine right(q, n)
    real :: q(:, :, :)
    !$omp target teams loop
    do i = 1, n
      call strided(q(1, :, i))
      call packed(q(:, 1, i))
      call packed(q(2:4, 1, i))
      call packed(q(:, 2:3, i))
      call packed(q(1, 2:2, i))
    end do
  end subroutine
end module
