subroutine s(a, n)
  real :: a(n)
  !$omp target data map(a)
  !$omp target teams loop
  do i = 1, n
    a(i) = i
  end do
  !$omp target update from(a(1:n - 1))
  print *, a(1)
  print *, a(n)  ! expect: stale-host-read
  !$omp end target data
end subroutine
