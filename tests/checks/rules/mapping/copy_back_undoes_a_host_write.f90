module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  real :: a(n), b(n)
  a = 1
  !$omp target data map(tofrom: a) map(from: b)
  !$omp target teams distribute parallel do
  do i = 1, n
    b(i) = a(i)
  end do
  a = 7
  !$omp end target data
  print *, sum(a), sum(b)  ! expect: stale-host-read
end program
