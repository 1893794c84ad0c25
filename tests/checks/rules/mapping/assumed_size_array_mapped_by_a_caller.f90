subroutine s(x)
  real :: x(*)
  !$omp target  ! expect: assumed-size-map
  x(1) = 0
  !$omp end target
end subroutine
subroutine mapped_by_its_caller(x)
  real :: x(*)
  !$omp target
  x(1) = 0
  !$omp end target
end subroutine
program p
  real :: a(9), b(9)
  call s(a)
  !$omp target data map(b)
  call mapped_by_its_caller(b)
  !$omp end target data
end program
