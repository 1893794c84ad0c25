! The update goes the wrong way.
program p
  real :: a(9), b(9)
  a = 0
  !$omp target data map(to: a) map(from: b)
  a = 2
  !$omp target update from(a)
  !$omp target
  b = a  ! expect: stale-device-read
  !$omp end target
  !$omp end target data
end program
