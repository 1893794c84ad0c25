subroutine s(g, rows, n)
  real :: g(n, n), rows(n)
  !$omp target teams distribute parallel do
  do j = 1, n
    t = 0  ! expect: data-race
    do i = 1, n
      t = t + g(i, j)
    end do
    rows(j) = t
  end do
  !$omp target teams distribute parallel do
  do j = 1, n
    do i = 1, n
      rows(i) = rows(i) + g(i, j)  ! expect: missing-reduction
    end do
  end do
  !$omp target teams distribute parallel do
  do j = 1, n - 1
    rows(j) = rows(j) + g(1, j)  ! expect: loop-carried-dependence
    rows(j + 1) = rows(j + 1) - g(1, j)
  end do
end subroutine
