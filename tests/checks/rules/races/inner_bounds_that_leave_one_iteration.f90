subroutine wrong(x, many, n, total)
  real :: x(9, n)
  integer :: many(n)
  !$omp target teams distribute parallel do map(total)
  do j = 1, n
    do i = 1, many(j)
      total = total + x(i, j)  ! expect: missing-reduction
    end do
  end do
end subroutine
subroutine right(x, n, total)
  real :: x(n, n)
  !$omp target teams distribute parallel do map(total)
  do j = 1, n
    do i = j, 1
      total = total + x(i, j)
    end do
  end do
  !$omp target teams distribute parallel do map(total)
  do j = 1, n
    do i = n, j
      total = total + x(i, j)
    end do
  end do
  !$omp target teams distribute parallel do map(total)
  do j = 1, n
    do i = max(j, 5), min(j, 5)
      total = total + x(i, j)
    end do
  end do
end subroutine
