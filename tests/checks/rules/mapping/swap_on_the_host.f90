! The swap on the host is not seen by the device.
program p
  real :: old(99), new(99)
  old = 1
  !$omp target data map(old, new)
  do k = 1, 9
    !$omp target teams loop
    do i = 2, 98
      new(i) = old(i - 1) + old(i + 1)  ! expect: stale-device-read
    end do
    !$omp target update from(new)
    old = new
  end do
  !$omp end target data
end program
