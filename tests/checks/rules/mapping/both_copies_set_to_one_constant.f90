module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  real :: u(n), v(n)
  !$omp target enter data map(alloc: u)
  u = 0
  !$omp target teams distribute parallel do
  do i = 1, n
    u(i) = 0
  end do
  print *, u(1)
  !$omp target teams distribute parallel do map(from: v)
  do i = 1, n
    v(i) = u(i)
  end do
  print *, v(1)
  !$omp target exit data map(delete: u)
end program
