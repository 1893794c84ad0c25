subroutine s(g, n, total)
  real :: g(n, n)
  !$omp target map(total)
  !$omp teams reduction(+: total)
  !$omp distribute
  do j = 1, n
    !$omp parallel do
    do i = 1, n
      total = total - g(i, j)  ! expect: missing-reduction
    end do
  end do
  !$omp end teams
  !$omp end target
end subroutine
