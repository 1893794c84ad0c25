program p
  real :: a(9)
  a = 0
  !$omp target enter data map(to: a)
  !$omp target enter data map(to: a)
  !$omp target
  a = 1
  !$omp end target
  !$omp target exit data map(from: a)  ! expect: ineffective-map
  print *, a
end program
