program p
  real :: a(9), b(9)
  a = 0
  !$omp target enter data map(to: a)
  call fill(a)
  !$omp target enter data map(to: a)  ! expect: ineffective-map
  !$omp target map(from: b)
  b = a
  !$omp end target
contains
  subroutine fill(x)
    real, intent(out) :: x(:)
    x = 4
  end subroutine
end program
