subroutine wrong(wet, b, d, ni, nj, nk)
  logical :: wet(ni, nj)
  real :: b(ni, nj, nk), d(ni, nj, nk), gam(75)
  !$omp target teams distribute parallel do collapse(2)
  do j = 1, nj
    do i = 1, ni
      if (wet(i, j)) then
        do k = 2, nk
          gam(k) = 1/b(i, j, k)  ! expect: data-race
        end do
        do k = nk - 1, 1, -1
          d(i, j, k) = d(i, j, k) - gam(k + 1)*d(i, j, k + 1)
        end do
      end if
    end do
  end do
end subroutine
subroutine right(wet, b, d, gam, ni, nj, nk)
  logical :: wet(ni, nj)
  real :: b(ni, nj, nk), d(ni, nj, nk), gam(ni, nj, nk)
  !$omp target teams distribute parallel do collapse(2)
  do j = 1, nj
    do i = 1, ni
      if (wet(i, j)) then
        do k = 2, nk
          gam(i, j, k) = 1/b(i, j, k)
        end do
        do k = nk - 1, 1, -1
          d(i, j, k) = d(i, j, k) - gam(i, j, k + 1)*d(i, j, k + 1)
        end do
      end if
    end do
  end do
end subroutine
