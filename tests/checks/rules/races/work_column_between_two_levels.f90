subroutine wrong(top, bottom, u, w, nk, nc)
  integer :: top(nc), bottom(nc)
  real :: u(nk, nc), w(nk, nc), work(100)
  !$omp target teams distribute parallel do
  do ic = 1, nc
    do k = top(ic), bottom(ic)
      work(k) = u(k, ic)**2  ! expect: data-race
    end do
    do k = top(ic) + 1, bottom(ic)
      w(k, ic) = work(k) - work(k - 1)
    end do
  end do
end subroutine
subroutine right(first, last, u, total, work, n, nb)
  integer :: first(nb), last(nb)
  real :: u(n), work(n), total(nb)
  !$omp target teams distribute parallel do
  do ib = 1, nb
    do k = first(ib), last(ib)
      work(k) = u(k)**2
    end do
    do k = first(ib), last(ib)
      total(ib) = total(ib) + work(k)
    end do
  end do
end subroutine
