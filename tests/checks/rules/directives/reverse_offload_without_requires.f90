module m
  implicit none
contains
  subroutine s(x)
    real :: x
    !$omp declare target
    !$omp target device(ancestor: 1) map(x)  ! expect: reverse-offload-requires
    x = 1
    !$omp end target
  end subroutine
end module
