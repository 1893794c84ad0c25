program p
  real :: a(9), c
  !$omp target
  c = 2  ! expect: lost-scalar-write
  !$omp end target
  !$omp target map(from: a)
  a = c
  !$omp end target
end program
