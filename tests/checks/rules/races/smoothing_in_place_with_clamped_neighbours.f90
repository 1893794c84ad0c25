subroutine wrong(u, n)
  real :: u(n, n)
  !$omp target teams distribute parallel do collapse(2) private(im, ip)
  do j = 1, n
    do i = 1, n
      im = max(1, min(n, i - 1))
      ip = max(1, min(n, i + 1))
      u(i, j) = (u(im, j) + u(ip, j))/2  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
subroutine right(u, n)
  real :: u(n, n)
  !$omp target teams distribute parallel do collapse(2) private(im, ip)
  do j = 1, n
    do i = 2, n - 1, 2
      im = max(1, i - 1)
      ip = min(n, i + 1)
      u(i, j) = (u(im, j) + u(ip, j))/2
    end do
  end do
end subroutine
