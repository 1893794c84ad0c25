subroutine s(a)
  real :: a(9)
  !omp target update to(a)  ! expect: ignored-directive
  !$opm target update to(a)  ! expect: ignored-directive
  !$omptarget update to(a)  ! expect: ignored-directive
  !omp is what the directives above should start with
  !!$omp target update to(a)
  ! !$omp target update to(a)
  !$omp target update to(a)
  !$omp& if(.true.)  ! expect: ignored-directive
end subroutine
