! Only the interior is set, and all is copied back.
program p
  real :: a(9)
  a = 0
  !$omp target teams loop map(from: a)
  do i = 2, 8
    a(i) = 1
  end do
  print *, a(2:8)
  print *, a(1)  ! expect: uninitialized-device-read
end program
