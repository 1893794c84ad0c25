program p
  type settings
    real :: dt
    real :: sum
  end type
  type(settings) :: s
  real :: a(9)
  s%dt = 1
  !$omp target data map(to: s) map(from: a)
  s%dt = 2
  !$omp target
  a = s%dt  ! expect: stale-device-read
  s%sum = 3  ! expect: lost-device-write
  !$omp end target
  !$omp end target data
  print *, s%sum
end program
