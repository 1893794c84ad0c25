subroutine s(u, d, m)
  real :: u(0:m + 1), d(m)
  !$omp target teams loop map(u(1:m))  ! expect: needless-copy
  do i = 1, m
    if (i > 1) d(i) = u(i - 1)
    d(i) = d(i) + u(min(i + 1, m))
  end do
  !$omp target teams loop map(u(1:m)) private(next)
  do i = 1, m
    next = i + 1
    d(i) = u(next)  ! expect: map-out-of-bounds
  end do
end subroutine
