subroutine wrong(conn, fe, ne, f, nn)
  integer :: conn(8, ne)
  real :: fe(3, 8, ne), f(3*nn)
  !$omp target teams distribute parallel do private(node)
  do ie = 1, ne
    do k = 1, 8
      node = conn(k, ie)
      do id = 1, 3
        f(3*(node - 1) + id) = f(3*(node - 1) + id) + fe(id, k, ie)  ! expect: data-race
      end do
    end do
  end do
end subroutine
subroutine right(start, length, nb, u, f, scale, n)
  integer :: start(nb + 1), length(nb)
  real :: u(n), f(n), scale(nb)
  !$omp target teams distribute parallel do
  do ib = 1, nb
    do k = 1, length(ib)
      u(start(ib) + k) = u(start(ib) + k) + scale(ib)
    end do
  end do
  !$omp target teams distribute parallel do
  do ib = 1, nb
    do k = start(ib), start(ib + 1) - 1
      f(k) = f(k)*scale(ib)
    end do
  end do
end subroutine
