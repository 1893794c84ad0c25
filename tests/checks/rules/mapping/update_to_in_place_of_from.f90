program p
  real :: a(9)
  a = 0
  !$omp target data map(a)
  !$omp target
  a = 2
  !$omp end target
  !$omp target update to(a)
  print *, a  ! expect: stale-host-read
  !$omp end target data
end program
