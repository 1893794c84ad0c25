module hydrostatic
contains
  subroutine level(p, rho, ni, nk, k)
    !$omp declare target
    real :: p(ni, nk), rho(ni, nk)
    do i = 1, ni
      p(i, k) = p(i, max(k - 1, 1)) + rho(i, k)
    end do
  end subroutine
  subroutine column(p, rho, ni, nk, i)
    !$omp declare target
    real :: p(ni, nk), rho(ni, nk)
    do k = 2, nk
      p(i, k) = p(i, max(k - 1, 1)) + rho(i, k)
    end do
  end subroutine
  subroutine both(pressure, density, nx, nz)
    real :: pressure(nx, nz), density(nx, nz)
    !$omp target teams loop
    do iz = 2, nz
      call level(pressure, density, nx, nz, iz)  ! expect: loop-carried-dependence
    end do
    !$omp target teams loop
    do ix = 1, nx
      call column(pressure, density, nx, nz, ix)
    end do
  end subroutine
end module
