! The module's `slot` and `calls` are not the caller's.
module tables
  integer, private :: slot(100), calls
  !$omp declare target(slot, calls)
contains
  subroutine lookup(found, key)
    !$omp declare target
    integer :: found
    found = slot(key)
  end subroutine
  subroutine note(key)
    !$omp declare target
    calls = key
  end subroutine
  subroutine reset()
    !$omp declare target
    calls = 0
  end subroutine
end module
program p
  use tables
  real :: a(100)
  integer :: slot, calls
  !$omp target teams distribute parallel do private(slot, calls)
  do i = 1, 100
    call lookup(slot, i)
    calls = i
    call note(calls)  ! expect: data-race
    a(i) = slot
  end do
  calls = 1
  !$omp target
  a(1) = calls
  call reset()
  !$omp end target
  print *, calls
end
