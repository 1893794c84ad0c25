subroutine wrong(p, rho, ocean, wet, ni, nk)
  real :: p(ni, nk), rho(ni, nk)
  logical :: ocean(ni), wet(ni, nk)
  !$omp target teams loop collapse(2)
  do k = 2, nk
    do i = 1, ni
      if (ocean(i) .and. rho(i, k) > 0) p(i, k) = p(i, k - 1) + rho(i, k)  ! expect: loop-carried-dependence
    end do
  end do
  !$omp target teams loop collapse(2)
  do k = 2, nk
    do i = 1, ni
      if (wet(i, k)) p(i, k) = p(i, k - 1) + rho(i, k)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
subroutine right(p, red, ni, nk)
  real :: p(ni, nk)
  logical :: red(ni, nk)
  !$omp target teams loop collapse(2)
  do k = 2, nk - 1
    do i = 2, ni - 1
      if (red(i, k)) p(i, k) = (p(i, k - 1) + p(i, k + 1) + p(i - 1, k) + p(i + 1, k))/4
    end do
  end do
end subroutine
