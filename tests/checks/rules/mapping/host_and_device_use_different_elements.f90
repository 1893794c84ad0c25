! The host and the device use different elements.
program p
  real :: u(0:9)
  u = 0
  !$omp target data map(to: u)
  u(0) = 1
  !$omp target teams loop
  do i = 1, 8
    u(i) = u(i) + 1
  end do
  print *, u(0), u(9)
  !$omp end target data
end program
