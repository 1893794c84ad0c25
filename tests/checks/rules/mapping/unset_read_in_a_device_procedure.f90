program p
  real :: a(9), t(9), s
  a = 0
  !$omp target data map(alloc: a, t)
  !$omp target teams loop
  do i = 1, 9
    call twice(a(i), t(i))
  end do
  !$omp target map(from: s)
  s = t(1)
  !$omp end target
  !$omp end target data
contains
  subroutine twice(x, y)
    y = 2*x  ! expect: uninitialized-device-read
  end subroutine
end program
