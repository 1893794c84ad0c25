program p
  real, allocatable, target :: a(:)
  real, pointer :: q(:)
  allocate(a(9), q(9))
  a = 0
  q = 0
  !$omp target data map(a, q)
  !$omp target teams loop
  do i = 1, 9
    q(i) = i
    a(i) = i
  end do
  call check(q)
  !$omp end target data
contains
  subroutine check(x)
    real, intent(in) :: x(:)
    if (x(1) /= 1) error stop  ! expect: stale-host-read
  end subroutine
end program
