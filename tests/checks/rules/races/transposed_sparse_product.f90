subroutine wrong(ptr, col, val, x, y, n, nnz)
  integer :: ptr(n + 1), col(nnz)
  real :: val(nnz), x(n), y(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    do k = ptr(i), ptr(i + 1) - 1
      y(col(k)) = y(col(k)) + val(k)*x(i)  ! expect: data-race
    end do
  end do
end subroutine
subroutine right(active, na, u, f, n, dt)
  integer :: active(na)
  real :: u(n), f(n)
  !$omp target teams distribute parallel do private(i)
  do k = 1, na
    i = active(k)
    u(i) = u(i) + dt*f(i)
  end do
end subroutine
