subroutine s(g, rows, n, total)
  real :: g(n, n), rows(n)
  !$omp target teams distribute private(t)
  do j = 1, n
    t = 0
    !$omp parallel do reduction(+: t)
    do i = 1, n
      t = t + g(i, j)
    end do
    rows(j) = t
  end do
  !$omp target teams map(total)
  !$omp loop reduction(+: total)
  do j = 1, n
    total = total + rows(j)
  end do
  !$omp end target teams
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      rows(j) = rows(j) + g(i, j)  ! expect: missing-reduction
    end do
  end do
end subroutine
