subroutine s(a, top)
  real :: a(99)
  !$omp target teams map(top)
  !$omp distribute
  do i = 1, 99
    !$omp critical (best)  ! expect: cross-team-critical
    if (a(i) > top) top = a(i)
    !$omp end critical (best)
  end do
  !$omp end target teams
end subroutine
