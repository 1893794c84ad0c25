program p
  real :: u(99), v(99)
  u = 0
  !$omp target data map(to: u) map(from: v)
  10 continue
  !$omp target
  v = u  ! expect: stale-device-read
  !$omp end target
  read (*, *, end=20) u(1)
  go to 10
  20 print *, v  ! expect: stale-host-read
  !$omp end target data
end program
