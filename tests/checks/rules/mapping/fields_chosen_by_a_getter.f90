module fields
  type field
    character(8) :: name
    real, allocatable :: values(:)
  end type
  type(field), target :: registry(4)
contains
  subroutine add(at)
    allocate(registry(at)%values(99), source=0.0)
    !$omp target enter data map(to: registry(at)%values)
  end subroutine
  subroutine find(found, name)
    type(field), pointer, intent(out) :: found
    character(*) :: name
    do i = 1, 4
      if (registry(i)%name == name) found => registry(i)
    end do
  end subroutine
  subroutine twice(x)
    real :: x(:)
    !$omp target
    x = 2*x  ! expect: stale-device-read
    !$omp end target
  end subroutine
  subroutine halve(x)
    real :: x(:)
    !$omp target
    x = x/2
    !$omp end target
  end subroutine
end module
program p
  use fields
  type(field), pointer :: t, q
  call add(1)
  call add(2)
  call find(t, 'T')
  call find(q, 'Q')
  q%values = 4
  call halve(t%values)
  call twice(q%values)
end program
