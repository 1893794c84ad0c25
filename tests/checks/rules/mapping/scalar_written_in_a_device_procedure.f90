program p
  integer :: s, t
  s = 0
  !$omp target data map(tofrom: s)
  !$omp target
  t = 4
  call set(s, t)
  !$omp end target
  !$omp end target data
  t = 1
  print *, s, t
contains
  subroutine set(x, y)
    integer :: x, y
    x = y  ! expect: lost-scalar-write
  end subroutine
end program
