subroutine s(a, n, total)
  real :: a(n)
  !$omp target map(total)  ! expect: serial-kernel
  do i = 1, n
    total = total + a(i)
  end do
  !$omp end target
  !$omp target
  do i = 2, n
    a(i) = a(i) + a(i - 1)
  end do
  do i = 1, 3
    a(i) = 0
  end do
  !$omp end target
end subroutine
