subroutine s(a, n)
  real :: a(n)
  !$omp target teams
  call clear(a, n)
  !$omp end target teams
end subroutine
subroutine clear(a, n)
  real :: a(n)
  do i = 1, n  ! expect: missing-distribute
    a(i) = 0
  end do
end subroutine
