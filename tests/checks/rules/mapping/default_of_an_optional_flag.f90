module sizes
  integer, parameter :: n = 2000
end module
module op
  use sizes
contains
  subroutine show(x, on_device)
    real :: x(n)
    logical, optional :: on_device
    logical :: dev
    dev = .false.
    if (present(on_device)) dev = on_device
    if (dev) then
      s = 0
      !$omp target teams distribute parallel do reduction(+: s)
      do i = 1, n
        s = s + x(i)
      end do
    else
      s = sum(x)
    end if
    print *, s
  end subroutine
end module
program main
  use sizes
  use op
  real :: u(n)
  u = 0
  !$omp target data map(u)
  !$omp target teams distribute parallel do
  do i = 1, n
    u(i) = 1
  end do
  call show(u, .true.)
  !$omp target update from(u)
  u = 3
  call show(u)
  !$omp target update to(u)
  !$omp end target data
end program
