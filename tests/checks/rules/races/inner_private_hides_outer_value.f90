subroutine s(a, n)
  real :: a(n, n)
  !$omp target teams distribute private(c)
  do j = 1, n
    c = j
    !$omp parallel do private(c)
    do i = 1, n
      a(i, j) = c  ! expect: uninitialized-private
    end do
  end do
end subroutine
