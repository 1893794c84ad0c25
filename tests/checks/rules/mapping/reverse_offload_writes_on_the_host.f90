program p
  !$omp requires reverse_offload
  real :: a(9)
  a = 0
  !$omp target map(to: a)
  !$omp target device(ancestor: 1) map(to: a)  ! expect: reverse-offload
  a = 1
  !$omp end target
  !$omp end target
  print *, a
end program
