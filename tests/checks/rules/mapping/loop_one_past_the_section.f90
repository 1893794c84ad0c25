subroutine s(a, lo, hi, n)
  integer :: hi
  real :: a(n)
  !$omp target data map(a(lo:hi))
  !$omp target teams loop
  do i = lo, hi + 1, 1
    a(i) = 0  ! expect: map-out-of-bounds
  end do
  !$omp end target data
end subroutine
