! The host's write reaches the kernel of the next pass.
program p
  real :: u(0:9), v(8)
  u = 0
  !$omp target data map(to: u) map(from: v)
  do step = 1, 5
    !$omp target teams loop
    do i = 1, 8
      v(i) = u(i - 1)  ! expect: stale-device-read
    end do
    u(0) = step
  end do
  !$omp end target data
end program
