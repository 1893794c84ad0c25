program p
  common /state/ u(99), v(99)
  !$omp target data map(u, v)
  !$omp target
  v = 1
  !$omp end target
  call show
  !$omp end target data
end program
subroutine show
  common /state/ first(99), second(99)
  print *, first
  print *, second  ! expect: stale-host-read
end subroutine
