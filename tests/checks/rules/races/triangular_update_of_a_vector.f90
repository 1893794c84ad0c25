subroutine wrong(a, x, y, n)
  real :: a(n, n), x(n), y(n)
  !$omp target teams distribute parallel do
  do j = 1, n
    do i = j, n
      y(i) = y(i) + a(i, j)*x(j)  ! expect: missing-reduction
    end do
  end do
end subroutine
subroutine right(a, x, y, n)
  real :: a(n, n), x(n), y(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    do j = 1, i
      y(i) = y(i) + a(i, j)*x(j)
    end do
  end do
end subroutine
