program p
  real :: a(99)
  integer :: lo, hi
  a = 0
  lo = 10
  hi = 20
  !$omp target map(a(lo:hi))
  a(lo - 1) = 1  ! expect: map-out-of-bounds
  !$omp end target
  !$omp target map(a(1:50))
  a(1:50) = 1
  !$omp end target
end program
