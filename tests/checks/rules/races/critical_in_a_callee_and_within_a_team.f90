subroutine tally(hits)
  integer :: hits
  !$omp critical
  hits = hits + 1
  !$omp end critical
end subroutine
subroutine s(hits, per_team)
  integer :: hits, per_team(9)
  !$omp target teams distribute parallel do map(hits)
  do i = 1, 99
    call tally(hits)  ! expect: cross-team-critical
  end do
  !$omp target teams distribute
  do j = 1, 9
    !$omp parallel do
    do i = 1, 99
      !$omp critical
      per_team(j) = per_team(j) + 1
      !$omp end critical
    end do
  end do
end subroutine
