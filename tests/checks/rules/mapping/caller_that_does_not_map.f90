! Here the caller is seen not to map it.
program p
  real :: y(9)
  y = 1
  call s(y, 9)
  print *, y
end program
subroutine s(y, n)
  real :: y(n)
  !$omp target teams loop map(to: y)
  do i = 1, n
    y(i) = 2  ! expect: lost-device-write
  end do
end subroutine
