subroutine wrong(x, n, cut, force)
  real :: x(n), force(n)
  integer :: near(200)
  !$omp target teams distribute parallel do private(m)
  do i = 1, n
    m = 0
    do j = 1, n
      if (abs(x(i) - x(j)) < cut) then
        m = m + 1
        near(m) = j  ! expect: data-race
      end if
    end do
    do k = 1, m
      force(i) = force(i) + x(near(k))
    end do
  end do
end subroutine
subroutine right(x, n, cut, near, many)
  real :: x(n)
  integer :: near(200, n), many(n)
  !$omp target teams distribute parallel do private(m)
  do i = 1, n
    m = 0
    do j = 1, n
      if (abs(x(i) - x(j)) < cut) then
        m = m + 1
        near(m, i) = j
      end if
    end do
    many(i) = m
  end do
end subroutine
