module m
  real, allocatable :: table(:)
  !$omp declare target(table)
end module
program p
  use m
  real :: r(9)
  allocate(table(9))
  table = 1
  !$omp target enter data map(to: table)
  table = 2
  !$omp target teams loop map(from: r)
  do i = 1, 9
    r(i) = table(i)  ! expect: stale-device-read
  end do
  !$omp target exit data map(delete: table)
end program
