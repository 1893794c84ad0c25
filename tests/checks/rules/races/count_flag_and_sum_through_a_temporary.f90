subroutine s(x, n, count, found, total)
  real :: x(n)
  integer :: count
  logical :: found
  !$omp target map(count, found, total)
  !$omp teams
  !$omp distribute parallel do private(t)
  do i = 1, n
    if (x(i) == 0) count = count + 1  ! expect: missing-reduction
    found = found .or. x(i) < 0  ! expect: missing-reduction
    t = total + x(i)
    total = t  ! expect: data-race
  end do
  !$omp end teams
  !$omp end target
end subroutine
