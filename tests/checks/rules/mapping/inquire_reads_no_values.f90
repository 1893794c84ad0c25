module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  real :: u(n)
  !$omp target enter data map(alloc: u)
  !$omp target teams distribute parallel do
  do i = 1, n
    u(i) = i
  end do
  inquire(iolength=len) u
  !$omp target exit data map(from: u)
  print *, u(1), len
end program
