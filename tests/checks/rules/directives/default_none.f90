subroutine s(a, b, n, c)
  real :: a(n)
  real, allocatable :: b(:)
  integer, parameter :: two = 2
  !$omp target teams default(none) shared(a, n)
  !$omp distribute parallel do
  do i = 1, n
    do k = 1, two
      a(i) = c  ! expect: default-none
    end do
  end do
  !$omp end target teams
  !$omp target teams loop defaultmap(none: allocatable)
  do i = 1, n
    a(i) = b(i)  ! expect: default-none
  end do
  !$omp target teams loop defaultmap(none) map(a)
  do i = 1, n  ! expect: default-none
    a(i) = 0
  end do
end subroutine
