subroutine wrong(x, y, q, np, rho, nx, ny, dx)
  real :: x(np), y(np), q(np), rho(0:nx, 0:ny)
  !$omp target teams distribute parallel do private(i, j, f)
  do ip = 1, np
    i = floor(x(ip)/dx)
    j = floor(y(ip)/dx)
    f = x(ip)/dx - i
    rho(i, j) = rho(i, j) + (1 - f)*q(ip)  ! expect: data-race
    rho(i + 1, j) = rho(i + 1, j) + f*q(ip)
  end do
end subroutine
subroutine right(x, y, v, np, e, nx, ny, dx)
  real :: x(np), y(np), v(np), e(0:nx, 0:ny)
  !$omp target teams distribute parallel do private(i, j)
  do ip = 1, np
    i = floor(x(ip)/dx)
    j = floor(y(ip)/dx)
    v(ip) = v(ip) + e(i, j)
  end do
end subroutine
