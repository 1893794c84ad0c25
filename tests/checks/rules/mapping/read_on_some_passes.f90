program p
  real :: a(9)
  a = 0
  !$omp target data map(a)
  do k = 1, 9
    !$omp target
    a = a + 1
    !$omp end target
    if (mod(k, 3) == 0) print *, a(1)  ! expect: stale-host-read
  end do
  !$omp end target data
end program
