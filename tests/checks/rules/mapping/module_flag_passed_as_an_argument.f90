module sizes
  integer, parameter :: n = 2000
end module
module op
  use sizes
  logical :: skip
contains
  subroutine bump(u)
    real :: u(n)
    if (skip) return
    !$omp target teams distribute parallel do
    do i = 1, n
      u(i) = 1
    end do
  end subroutine
  subroutine drive(u, on)
    real :: u(n)
    logical :: on
    if (on) call bump(u)
  end subroutine
end module
program main
  use sizes
  use op
  real :: u(n)
  skip = command_argument_count() > 0
  u = 0
  !$omp target data map(to: u)
  call drive(u, skip)
  print *, u(1)
  !$omp end target data
end program
