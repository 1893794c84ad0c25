subroutine agreeing(on_gpu)
  logical :: on_gpu
  real :: u(99)
  u = 0
  !$omp target data map(to: u) if(on_gpu)
  call bump(u, on_gpu)
  !$omp target update from(u) if(on_gpu)
  print *, u
  !$omp end target data
end subroutine
subroutine bump(u, offload)
  logical :: offload
  real :: u(99)
  !$omp target if(offload)
  u = u + 1
  !$omp end target
end subroutine
subroutine small_sizes_run_on_the_host(n)
  real :: u(n)
  !$omp target data map(u)
  !$omp target
  u = 1
  !$omp end target
  !$omp target if(n > 1000)
  u = 2*u  ! expect: stale-host-read
  !$omp end target
  !$omp end target data
end subroutine
