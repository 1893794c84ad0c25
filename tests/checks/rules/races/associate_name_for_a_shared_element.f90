subroutine s(a, n)
  real :: a(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    associate (first => a(1))
      first = first + i  ! expect: missing-reduction
    end associate
  end do
end
