! The kernel and the read are both in procedures.
module m
  real, allocatable :: u(:)
contains
  subroutine advance()
    integer :: i
    !$omp target teams loop
    do i = 1, size(u)
      u(i) = u(i) + 1
    end do
  end subroutine
  real function total()
    total = sum(u)  ! expect: stale-host-read
  end function
end module
program p
  use m
  allocate(u(8))
  u = 0
  !$omp target enter data map(to: u)
  call advance()
  print *, total()
  !$omp target exit data map(delete: u)
end program
