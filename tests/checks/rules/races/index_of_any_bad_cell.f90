subroutine wrong(rho, n, bad)
  real :: rho(n)
  integer :: bad
  !$omp target teams distribute parallel do map(bad)
  do i = 1, n
    if (rho(i) < 0) bad = i  ! expect: data-race
  end do
end subroutine
subroutine right(rho, n, bad)
  real :: rho(n)
  integer :: bad
  !$omp target teams distribute parallel do reduction(max: bad)
  do i = 1, n
    if (rho(i) < 0) bad = max(bad, i)
  end do
end subroutine
