! A caller maps the argument, so the procedure alone is not at fault.
subroutine s(y, n)
  real :: y(n)
  !$omp target teams loop map(from: y)
  do i = 1, n
    y(i) = y(i) + 1
  end do
end subroutine
