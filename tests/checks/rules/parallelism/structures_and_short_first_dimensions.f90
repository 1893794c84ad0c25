module particles
  type particle
    real :: x, y, z, mass
  end type
  type pair
    real :: a, b
  end type
  type field
    real, allocatable :: u(:)
    real :: scale
  end type
  type cloud
    type(particle), allocatable :: members(:)
  end type
contains
  subroutine example(p, c, pairs, fields, q, long, a, b, n)
    integer :: n, i, m
    type(particle) :: p(n), own(3)
    type(cloud) :: c
    type(pair) :: pairs(n)
    type(field) :: fields(:)
    real :: q(5, n), long(n, n), a(n), b(n)
    !$omp target teams distribute parallel do
    do i = 1, n
      p(i)%x = p(i)%x + a(i)  ! expect: strided-layout
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      c%members(i)%mass = 0  ! expect: strided-layout
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      do m = 1, 5
        q(m, i) = 0  ! expect: strided-layout
      end do
    end do
    !$omp target teams distribute parallel do schedule(static, 1)
    do i = 1, n
      q(1, i) = 0  ! expect: strided-layout
    end do
    ! Threads that are far apart anyway, and a column that is used whole.
    !$omp target teams distribute parallel do schedule(static, 64)
    do i = 1, n
      q(1, i) = 0
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      q(:, i) = 0
    end do
    ! The threads take the short dimension too.
    !$omp target teams distribute parallel do collapse(2)
    do i = 1, n
      do m = 1, 5
        q(m, i) = 0
      end do
    end do
    ! A minority, little waste, an edge of a long array, a short loop, whole structures and separate arrays.
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = b(i) + p(i)%x
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      pairs(i)%a = 0
      long(1, i) = 0
    end do
    !$omp target teams distribute parallel do
    do i = 1, 10
      q(1, i) = 0
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      p(i) = particle(0, 0, 0, 1)
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      fields(2)%u(i) = fields(2)%scale
    end do
  end subroutine
end module
