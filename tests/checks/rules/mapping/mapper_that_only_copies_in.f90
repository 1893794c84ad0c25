module m
  type t
    real, pointer :: given(:), found(:)
  end type
  !$omp declare mapper(t :: x) map(to: x, x%given, x%found)
end module
program p
  use m
  type(t) :: f
  allocate(f%given(9), f%found(9))
  f%given = 1
  !$omp target
  f%found = f%given  ! expect: lost-device-write
  !$omp end target
  print *, f%found
end program
