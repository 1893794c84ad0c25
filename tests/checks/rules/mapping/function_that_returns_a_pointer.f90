module store
  real, target :: u(99), v(99)
contains
  function velocity() result(field)
    real, pointer :: field(:)
    field => u
  end function
end module
program p
  use store
  real, pointer :: w(:)
  !$omp target data map(u, v)
  w => velocity()
  !$omp target
  w = 1
  !$omp end target
  print *, v
  print *, u  ! expect: stale-host-read
  !$omp end target data
end program
