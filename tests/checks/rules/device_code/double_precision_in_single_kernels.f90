subroutine example(x, wide, n, dt, total)
  integer :: n, i
  real :: x(n), t
  real(8) :: wide(n), dt, total
  real(8), parameter :: pi = 3.141592653589793d0
  !$omp target teams distribute parallel do
  do i = 1, n
    x(i) = x(i) + dt  ! expect: double-precision
    x(i) = x(i)*0.1d0
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    if (i > 1) x(i) = sin(pi*x(i))  ! expect: double-precision
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    x(i) = real(dt)*x(i) &
      + 0.1d0  ! expect: double-precision
  end do
  ! Exact, folded, only converted, asked for, only compared or chosen, or too small for single.
  !$omp target teams distribute parallel do private(t)
  do i = 1, n
    t = 2d0*x(i)
    t = max(t, 0d0)
    x(i) = 2*pi
    x(i) = dt
    x(i) = dble(t)*pi
    x(i) = real(t, 8)*pi
    x(i) = real(pi)*t
    if (t > 0.1d0) x(i) = 0
    x(i) = merge(0.1d0, sign(1d0, dt), t > 0)
    x(i) = 1d-60*t*t*t
  end do
  ! Kernels in mixed precision.
  !$omp target teams distribute parallel do
  do i = 1, n
    x(i) = 0.1d0*x(i) + wide(i)
  end do
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, n
    x(i) = 0.1d0*x(i)
    total = total + x(i)
  end do
end
