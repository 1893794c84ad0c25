subroutine s(x, n, top, low, total, p)
  real :: x(n)
  type pair
    real :: sum
  end type
  type(pair) :: p
  !$omp target teams loop map(top, low, total)
  do i = 1, n
    top = max(top, x(i))  ! expect: missing-reduction
    if (x(i) < low) low = x(i)  ! expect: missing-reduction
    p%sum = p%sum + x(i)  ! expect: missing-reduction
    call add(total, x(i))  ! expect: missing-reduction
  end do
end subroutine
subroutine add(s, x)
  s = s + x
end subroutine
