module m
  real :: gain, table(3)
  !$omp declare target(table)
  type t
    procedure(outer), pointer, nopass :: f
  end type
contains
  subroutine inner(x)
    real :: x
    x = gain*table(1)  ! expect: missing-declare-target
    write (*, *) x  ! expect: device-io
    !$omp target update to(table)  ! expect: nested-target
  end subroutine
  subroutine outer(x)
    real :: x
    call inner(x)
  end subroutine
  subroutine host_only(x)
    real :: x
    !$omp declare target device_type(host) enter(host_only)
    print *, gain
  end subroutine
  subroutine s(x, o)
    type(t) :: o
    procedure(outer), pointer :: p
    p => outer
    !$omp target map(x)
    x = gain
    call outer(x)
    call host_only(x)  ! expect: missing-declare-target
    call p(x)  ! expect: device-indirect-call
    call o%f(x)  ! expect: device-indirect-call
    !$omp end target
  end subroutine
end module
