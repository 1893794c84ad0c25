program p
  real :: y(99), z(99)
  y = 1
  !$omp target data map(from: y, z)
  !$omp target teams loop
  do i = 1, 50
    y(i) = 2
  end do
  !$omp target teams loop
  do i = 1, 99
    z(i) = y(i)  ! expect: uninitialized-device-read
  end do
  !$omp end target data
end program
