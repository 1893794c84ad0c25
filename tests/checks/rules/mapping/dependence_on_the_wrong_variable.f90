subroutine s(a, b)
  real :: a(9), b(9)
  !$omp target data map(from: a, b)
  !$omp target nowait depend(out: a)
  a = 1
  !$omp end target
  !$omp target depend(in: b)
  b = a  ! expect: missing-wait
  !$omp end target
  !$omp taskwait
  !$omp end target data
end subroutine
