module solvers
  type solver
  contains
    procedure :: apply => on_device
  end type
  type, extends(solver) :: reference
  contains
    procedure :: apply => on_host
  end type
contains
  subroutine on_device(self, u)
    class(solver) :: self
    real :: u(99)
    !$omp target
    u = u + 1
    !$omp end target
  end subroutine
  subroutine on_host(self, u)
    class(reference) :: self
    real :: u(99)
    u = u + 1  ! expect: stale-host-read
  end subroutine
  subroutine run(chosen, u)
    class(solver) :: chosen
    real :: u(99)
    call chosen%apply(u)
    call chosen%apply(u)
  end subroutine
end module
program p
  use solvers
  type(solver) :: fast
  type(reference) :: slow
  real :: u(99)
  u = 0
  !$omp target data map(u)
  call run(fast, u)
  call run(slow, u)
  !$omp end target data
end program
