subroutine example(x, n, total, last)
  integer :: n, i
  real :: x(n)
  real, intent(inout) :: total, last
  !$omp target teams distribute parallel do
  do i = 1, n
    total = total + x(i)  ! expect: missing-reduction
  end do
  !$omp target
  last = x(n)  ! expect: lost-scalar-write
  !$omp end target
end
