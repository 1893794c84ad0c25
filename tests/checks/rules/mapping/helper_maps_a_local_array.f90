! A helper maps a local array, and nothing unmaps it.
module m
contains
  subroutine upload(x)
    real :: x(:)
    !$omp target enter data map(to: x)  ! expect: unbalanced-map
  end subroutine
  subroutine work(n)
    real, allocatable :: t(:)
    allocate(t(n))
    t = 0
    call upload(t)
  end subroutine
end module
