program p
  real :: a(9), b(9)
  !$omp target enter data map(alloc: a, b)
  !$omp target nowait depend(out: a)
  a = 1
  !$omp end target
  !$omp target nowait depend(in: a) depend(out: b)
  b = a
  !$omp end target
  !$omp target update from(a) depend(in: b)
  print *, a
  !$omp target update from(b) nowait
  print *, b  ! expect: missing-wait
  !$omp taskwait
end program
