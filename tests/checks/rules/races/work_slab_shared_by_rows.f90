subroutine wrong(kmt, t, s, slab, ni, nj, nk)
  integer :: kmt(ni, nj)
  real :: t(ni, nj, nk), s(ni, nj), slab(ni, nk)
  !$omp target teams distribute parallel do collapse(2) private(kb)
  do j = 1, nj
    do i = 1, ni
      kb = kmt(i, j)
      slab(i, 1:kb) = t(i, j, 1:kb)  ! expect: data-race
      s(i, j) = sum(slab(i, 1:kb))
    end do
  end do
end subroutine
subroutine right(t, s, n, nb)
  real :: t(n), s(n)
  integer :: first
  !$omp target teams distribute parallel do private(last)
  do first = 1, n, nb
    last = min(first + nb - 1, n)
    s(first:last) = s(first:last) + t(first:last)
  end do
  !$omp target teams distribute parallel do
  do lane = 1, nb
    do i = lane, n, nb
      s(i) = s(i) + t(i)
    end do
  end do
end subroutine
