! None of these loops carries a dependence.
subroutine s(u, v, n, k, colour)
  real :: u(n, n), v(n*n)
  integer :: colour
  !$omp target teams loop
  do j = 1, n
    do i = 2, n
      u(i, j) = u(i - 1, j)
    end do
  end do
  !$omp target teams loop collapse(2)
  do j = 2, n - 1
    do i = 2, n - 1
      if (mod(i + j, 2) == colour) u(i, j) = u(i - 1, j) + u(i, j + 1)
    end do
  end do
  !$omp target teams loop
  do j = 2, n - 1
    do i = 2 + mod(j, 2), n - 1, 2
      u(i, j) = u(i, j - 1)
    end do
  end do
  !$omp target teams loop
  do i = 1, n
    v(2*i) = v(2*i - 1)
    u(i, k) = u(n + 1 - i, k - 1)
  end do
  !$omp target teams loop
  do i = 2, n
    v(i) = v(i)/v(1)
  end do
  !$omp target teams loop
  do i = 1, n/2
    v(i) = v(n + 1 - i)
  end do
  !$omp target teams loop
  do i = k + 1, n
    u(i, :) = u(i, :) - u(k, :)
  end do
  !$omp target teams loop
  do j = 1, n
    do i = 1, j - 1
      u(i, j) = u(j, i)
    end do
  end do
end subroutine
