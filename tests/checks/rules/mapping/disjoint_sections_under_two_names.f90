subroutine s
  integer, target :: a(30)
  integer, pointer :: p(:)
  !$omp target data map(a(1:4))
  p => a
  !$omp target map(p(8:27))
  p(9) = 0
  !$omp end target
  !$omp end target data
end subroutine
