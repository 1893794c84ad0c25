subroutine wrong(a, b, c, n)
  real :: a(n), b(n), c(2*n)
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      c(i + j) = c(i + j) + a(i)*b(j)  ! expect: missing-reduction
    end do
  end do
end subroutine
subroutine right(a, b, c, n)
  real :: a(n), b(n), c(n*n)
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      c(i + n*(j - 1)) = c(i + n*(j - 1)) + a(i)*b(j)
    end do
  end do
  !$omp target teams loop collapse(2)
  do j = 0, n - 4, 4
    do i = 1, 4
      c(i + j) = c(i + j) + a(i)
    end do
  end do
end subroutine
