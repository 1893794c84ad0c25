program p
  real :: a(9), b(9)
  a = 1
  !$omp target data map(to: a) map(alloc: b)
  associate (x => b)
    !$omp target
    x = a  ! expect: lost-device-write
    !$omp end target
  end associate
  !$omp end target data
  print *, b
end program
