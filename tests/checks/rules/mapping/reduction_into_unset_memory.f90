program p
  real :: s
  s = 0
  !$omp target teams distribute parallel do reduction(+: s) map(from: s)  ! expect: uninitialized-device-read
  do i = 1, 9
    s = s + i
  end do
end program
