subroutine s(x, y, n, total)
  real :: x(n), y(n)
  !$omp target teams distribute parallel do map(total, k)
  do i = 1, n
    if (x(i) > 0) then
      k = k + 1  ! expect: data-race
      y(k) = x(i)
    end if
    total = total + x(i)  ! expect: missing-reduction
    total = total + 1
  end do
end subroutine
