module multigrid
contains
  recursive subroutine descend(u, level)
    real :: u(99)
    if (level > 1) call ascend(u, level - 1)
    !$omp target
    u = u + 1
    !$omp end target
  end subroutine
  recursive subroutine ascend(u, level)
    real :: u(99)
    call descend(u, level)
    print *, u(1)  ! expect: stale-host-read
  end subroutine
end module
program p
  use multigrid
  real :: u(99)
  u = 0
  !$omp target data map(u)
  call descend(u, 4)
  !$omp end target data
  print *, u
end program
