subroutine s(a, b, n)
  use omp_lib
  real :: a(n), b(n)
  !$omp target parallel private(me)
  me = omp_get_thread_num()
  a(me + 1) = 0
  !$omp single
  b(1) = b(1) + 1
  !$omp end single
  !$omp critical
  b(2) = b(2) + 1
  !$omp end critical
  b(3) = b(3) + 1  ! expect: missing-reduction
  !$omp end target parallel
end subroutine
