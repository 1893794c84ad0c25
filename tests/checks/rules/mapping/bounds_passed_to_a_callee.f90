program p
  real :: a(100), g(8, 8)
  n = 100
  !$omp target data map(a(1:n/2), g(:, 1:4))
  call clear(a, n)
  !$omp target teams loop collapse(2)
  do j = 1, 5
    do i = 1, 8
      g(i, j) = 0  ! expect: map-out-of-bounds
    end do
  end do
  !$omp end target data
end program
subroutine clear(x, m)
  real :: x(m)
  !$omp target teams loop
  do i = 1, m
    x(i) = 0  ! expect: map-out-of-bounds
  end do
end subroutine
