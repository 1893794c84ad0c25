! A read under a condition, of data that only this statement writes.
program p
  real :: y(99), x(99)
  y = 1
  x = 1
  !$omp target teams loop map(from: y)
  do i = 1, 99
    if (x(i) > 0) y(i) = y(i) + 1  ! expect: uninitialized-device-read
  end do
end program
