subroutine wrong(a, n)
  real :: a(n)
  real, external :: equation_of_state
  !$omp target teams loop
  do i = 1, n
    call solver(a(i))  ! expect: missing-declare-target
    a(i) = equation_of_state(a(i))  ! expect: missing-declare-target
  end do
end subroutine
subroutine right(a, n)
  real :: a(n)
  interface
    subroutine promised(x)
      !$omp declare target
    end subroutine
    real function cbrtf(x) bind(c)
      real, value :: x
    end function
  end interface
  external :: listed
  !$omp declare target(listed)
  !$omp target teams loop
  do i = 1, n
    call promised(a(i))
    call listed(a(i))
    a(i) = cbrtf(a(i))
  end do
end subroutine
subroutine perhaps_from_the_module(a, n)
  use absent
  real :: a(n)
  !$omp target teams loop
  do i = 1, n
    call solver(a(i))
  end do
end subroutine
