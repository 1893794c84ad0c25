subroutine wrong(p, rho, kmt, ni, nk)
  real :: p(ni, nk), rho(ni, nk)
  integer :: kmt(ni)
  !$omp target teams loop collapse(2)
  do k = 1, nk
    do i = 1, ni
      if (k == 1) then
        p(i, k) = rho(i, k)
      else
        p(i, k) = p(i, k - 1) + rho(i, k)  ! expect: loop-carried-dependence
      end if
    end do
  end do
  !$omp target teams loop collapse(2)
  do k = 2, nk
    do i = 1, ni
      if (k > kmt(i)) cycle
      p(i, k) = p(i, k - 1) + rho(i, k)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
subroutine right(p, kmt, ni, nk)
  real :: p(ni, nk)
  integer :: kmt(ni)
  !$omp target teams loop collapse(2)
  do k = 2, nk
    do i = 1, ni
      if (k /= kmt(i) + 1) cycle
      p(i, k) = p(i, k - 1)
    end do
  end do
  !$omp target teams loop collapse(2)
  do k = 2, nk
    do i = 1, ni
      if (mod(k, 2) == 1) then
        cycle
      else
        p(i, k) = p(i, k - 1)
      end if
    end do
  end do
end subroutine
