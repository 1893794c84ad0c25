program p
  real :: a(9), b(9)
  a = 0
  call launch(a, b)
  a(1) = 2  ! expect: missing-wait
  !$omp taskwait
  !$omp taskgroup
  call launch(a, b)
  !$omp end taskgroup
  print *, b
end program
subroutine launch(x, y)
  real :: x(9), y(9)
  !$omp target map(to: x) map(from: y) nowait
  y = x
  !$omp end target
end subroutine
