subroutine wrong(x, w, n, edge, h, nb)
  real :: x(n), w(n), edge(nb), h(nb)
  !$omp target teams distribute parallel do private(ib)
  do i = 1, n
    ib = 1
    do while (x(i) > edge(ib))
      ib = ib + 1
    end do
    h(ib) = h(ib) + w(i)  ! expect: data-race
  end do
end subroutine
subroutine right(x, sorted, n)
  real :: x(n), sorted(n)
  !$omp target teams distribute parallel do private(irank)
  do i = 1, n
    irank = 1
    do j = 1, n
      if (x(j) < x(i)) irank = irank + 1
    end do
    sorted(irank) = x(i)
  end do
end subroutine
