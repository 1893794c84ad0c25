subroutine rows(a, n)
  real :: a(n)
  !$omp parallel do  ! expect: missing-distribute
  do i = 1, n
    a(i) = a(i) + 1
  end do
end subroutine
subroutine s(a, n)
  real :: a(n)
  !$omp target teams
  call rows(a, n)
  !$omp end target teams
  !$omp target teams
  do i = 1, n  ! expect: missing-distribute
    a(i) = 2*a(i)
  end do
  !$omp end target teams
  !$omp target teams num_teams(1)
  !$omp parallel do
  do i = 1, n
    a(i) = 2*a(i)
  end do
  !$omp end target teams
end subroutine
