module output
contains
  subroutine kernels(a)
    real :: a(100)
    !$omp target
    if (a(1) < 0) print *, 'negative'  ! expect: device-io
    call first
    call second
    !$omp end target
    !$omp target
    call outer
    call first
    !$omp end target
  end subroutine
  subroutine outer
    !$omp declare target
  end subroutine
  subroutine first
    !$omp declare target
    print *, 1
    call second
  end subroutine
  subroutine second
    !$omp declare target
    print *, 2
  end subroutine
  subroutine uncalled
    !$omp declare target
    print *, 3  ! expect: device-io
  end subroutine
end module
