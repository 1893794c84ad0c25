subroutine wrong(w, div, ni, nk)
  real :: w(ni, nk), div(ni, nk)
  !$omp target teams loop collapse(2)
  do k = nk, 1, -1
    do i = 1, ni
      w(i, k) = w(i, min(k + 1, nk)) + div(i, k)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
subroutine right(w, div, ni, nk)
  real :: w(ni, nk + 3), div(ni, nk)
  !$omp target teams loop collapse(2)
  do k = 1, nk
    do i = 1, ni
      w(i, k) = div(i, min(k + 1, nk)) - div(i, max(k - 1, 1))
    end do
  end do
  !$omp target teams loop collapse(2)
  do k = nk + 1, nk + 3
    do i = 1, ni
      w(i, k) = w(i, min(k - 1, nk))
    end do
  end do
end subroutine
