module m
  integer :: scale
contains
  integer function f(x)
    integer :: x, table
    common /block/ table
    !$omp declare target
    f = x*table  ! expect: missing-declare-target
  end function
end module
