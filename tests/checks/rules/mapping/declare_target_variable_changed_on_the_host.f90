module m
  real :: dt = 1
  !$omp declare target(dt)
contains
  real function scaled(x)
    !$omp declare target
    scaled = dt*x  ! expect: stale-device-read
  end function
  subroutine configure()
    dt = 2
  end subroutine
end module
program p
  use m
  real :: a(9)
  call configure()
  !$omp target teams loop map(from: a)
  do i = 1, 9
    a(i) = scaled(1.0)
  end do
end program
