subroutine cached(a, key, n)
  integer :: key(n), last
  real :: a(n), x
  last = -1
  !$omp target teams distribute parallel do private(x) firstprivate(last)
  do i = 1, n
    if (key(i) /= last) x = sqrt(real(key(i)))
    last = key(i)
    a(i) = x
  end do
  !$omp target teams distribute parallel do private(x, last)
  do i = 1, n
    last = key(i)
    if (last > 0) x = sqrt(real(last))
    a(i) = x  ! expect: uninitialized-private
  end do
end
