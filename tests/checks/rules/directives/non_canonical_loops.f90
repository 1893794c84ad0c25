subroutine s(a, n, last)
  real :: a(n, n)
  integer :: last(n)
  !$omp target teams loop collapse(2)
  rows: do j = 1, n
    do i = 1, n
      if (a(i, j) < 0) cycle rows  ! expect: non-canonical-loop
      if (a(i, j) > 0) cycle
    end do
  end do rows
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, last(j)  ! expect: non-canonical-loop
    end do
  end do
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = j, 2*j + n
      if (a(i, j) > 0) go to 10
      if (a(i, j) < 0) go to 20  ! expect: non-canonical-loop
10    continue
    end do
  end do
20 continue
  !$omp target teams loop collapse(2)  ! expect: collapse-depth
  do j = 1, n
    do i = 1, n
    end do
    do i = 1, n
    end do
  end do
  !$omp target teams loop collapse(2) private(t)
  do j = 1, n
    t = j
    do i = 1, n
      a(i, j) = t
    end do
  end do
end subroutine
