program p
  real :: u(99), residual
  u = 1
  !$omp target data map(u, residual)  ! expect: needless-copy
  do k = 1, 9
    residual = 0
    !$omp target update to(residual)
    !$omp target teams loop reduction(max: residual)
    do i = 1, 99
      residual = max(residual, u(i))
    end do
    if (residual < 1) exit  ! expect: stale-host-read
  end do
  !$omp end target data
end program
