subroutine s(a, n, total)
  real :: a(n)
  !$omp target teams reduction(+: total)
  !$omp parallel do reduction(+: total)  ! expect: missing-distribute
  do i = 1, n
    total = total + a(i)
  end do
  !$omp end target teams
end subroutine
