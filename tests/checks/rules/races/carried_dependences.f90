subroutine s(u, v, n)
  real :: u(n, n), v(n*n)
  !$omp target teams loop collapse(2)
  do j = 2, n - 1
    do i = 2, n - 1
      u(i, j) = u(i, j - 1) + u(i + 1, j)  ! expect: loop-carried-dependence
    end do
  end do
  !$omp target teams loop
  do j = 2, n
    do i = 1, n
      u(i, j) = u(i, j - 1)  ! expect: loop-carried-dependence
    end do
  end do
  !$omp target teams loop private(left)
  do i = 2, n
    left = i - 1
    if (v(i) > 0) v(i) = v(left)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do i = 1, n
    v(i) = v(n + 1 - i)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do i = 1, n
    v(i) = v(i)/v(1)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop
  do j = 2, n
    u(:, j) = u(:, j - 1)  ! expect: loop-carried-dependence
  end do
  !$omp target teams loop collapse(2)
  do j = 1, n
    do i = 1, n
      u(i, j) = u(j, i)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
