subroutine wrong(x, w, n, h, nb)
  real :: x(n), w(n), h(nb)
  !$omp target teams loop private(ib)
  do i = 1, n
    ib = min(max(int(x(i)*nb) + 1, 1), nb)
    h(ib) = h(ib) + w(i)  ! expect: data-race
  end do
end subroutine
subroutine right(x, w, n, h, nb)
  real :: x(n), w(n), h(nb)
  !$omp target teams distribute parallel do private(ib) reduction(+: h)
  do i = 1, n
    ib = min(max(int(x(i)*nb) + 1, 1), nb)
    h(ib) = h(ib) + w(i)
  end do
end subroutine
