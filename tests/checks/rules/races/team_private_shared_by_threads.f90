subroutine s(a, n, last)
  real :: a(n, n), last
  !$omp target teams distribute private(t)
  do j = 1, n
    !$omp parallel do
    do i = 1, n
      if (a(i, j) > 0) then
        t = a(i, j)  ! expect: data-race
        a(i, j) = t*t
      end if
    end do
  end do
  !$omp target teams loop map(last)
  do j = 1, n
    last = a(1, j)  ! expect: data-race
  end do
end subroutine
