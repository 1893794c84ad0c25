subroutine wrong(u, v, n)
  real :: u(n), v(n)
  !$omp target teams distribute parallel do private(next)
  do i = 1, n
    next = mod(i, n) + 1
    u(i) = u(next) - u(i)  ! expect: loop-carried-dependence
  end do
  !$omp target teams distribute parallel do private(left)
  do i = 1, n
    left = i - 1
    if (left < 1) left = n
    v(i) = v(i) - v(left)  ! expect: loop-carried-dependence
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    v(i) = v(merge(1, i + 1, i == n))  ! expect: loop-carried-dependence
  end do
end subroutine
subroutine right(u, n, ng)
  real :: u(n + ng)
  !$omp target teams distribute parallel do
  do i = n + 1, n + ng
    u(i) = u(mod(i - 1, n) + 1)
  end do
end subroutine
