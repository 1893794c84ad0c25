! An unknown procedure may have set the device's copy, but it cannot fetch what a later kernel writes.
program p
  real :: a(9)
  !$omp target data map(alloc: a)
  call library(a)
  !$omp target
  a = a + 1
  !$omp end target
  print *, a  ! expect: stale-host-read
  !$omp end target data
end program
