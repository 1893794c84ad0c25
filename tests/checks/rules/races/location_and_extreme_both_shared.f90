subroutine wrong(x, n, top, at)
  real :: x(n)
  integer :: at
  !$omp target teams distribute parallel do map(top, at)
  do k = 1, n
    if (x(k) > top) then
      top = x(k)  ! expect: data-race
      at = k
    end if
  end do
end subroutine
subroutine right(id, n, wanted, at)
  integer :: id(n), wanted, at
  !$omp target teams distribute parallel do map(at)
  do k = 1, n
    if (id(k) == wanted) at = k
  end do
end subroutine
