subroutine s(x, t)
  integer :: x(9), t, i
  !$omp target teams loop reduction(+: t) reduction(max: t)  ! expect: invalid-clause
  do i = 1, 9
    t = t + x(i)
  end do
end subroutine
