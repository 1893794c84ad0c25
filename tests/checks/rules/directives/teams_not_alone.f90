subroutine s(a, go)
  real :: a(9)
  logical :: go
  !$omp target
  if (go) then  ! expect: teams-not-alone
    !$omp teams
    !$omp end teams
  end if
  !$omp end target
  !$omp target
  !$omp teams
  !$omp end teams
  !$omp teams  ! expect: teams-not-alone
  !$omp end teams
  !$omp end target
end subroutine
