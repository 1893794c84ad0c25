subroutine wrong(cells, flux, ne, res, nc)
  integer :: cells(2, ne)
  real :: flux(ne), res(nc)
  !$omp target teams distribute parallel do
  do ie = 1, ne
    res(cells(1, ie)) = res(cells(1, ie)) - flux(ie)  ! expect: data-race
    res(cells(2, ie)) = res(cells(2, ie)) + flux(ie)
  end do
end subroutine
subroutine right(edges, many, flux, ne, res, nc)
  integer :: edges(6, nc), many(nc)
  real :: flux(ne), res(nc)
  !$omp target teams distribute parallel do
  do ic = 1, nc
    do k = 1, many(ic)
      res(ic) = res(ic) + flux(edges(k, ic))
    end do
  end do
end subroutine
