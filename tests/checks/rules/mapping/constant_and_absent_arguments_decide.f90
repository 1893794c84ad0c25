module m
contains
  subroutine step(u, fetch, log)
    real :: u(99)
    logical :: fetch
    integer, optional :: log
    !$omp target
    u = u + 1
    !$omp end target
    if (fetch) then
      !$omp target update from(u)
    end if
    if (present(log)) write (log, *) u
  end subroutine
end module
program p
  use m
  real :: u(99)
  u = 0
  !$omp target data map(u)
  call step(u, .true., 6)
  print *, u
  call step(u, .false.)
  print *, u  ! expect: stale-host-read
  !$omp end target data
end program
