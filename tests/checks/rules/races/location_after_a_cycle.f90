subroutine wrong(x, n, top, at)
  real :: x(n)
  integer :: at
  !$omp target teams distribute parallel do reduction(max: top) map(at)
  do k = 1, n
    if (x(k) <= top) cycle
    top = x(k)
    at = k  ! expect: data-race
  end do
end subroutine
subroutine right(x, n, top, any_above)
  real :: x(n)
  logical :: any_above
  !$omp target teams distribute parallel do map(any_above)
  do k = 1, n
    if (x(k) <= top) cycle
    any_above = .true.
  end do
end subroutine
