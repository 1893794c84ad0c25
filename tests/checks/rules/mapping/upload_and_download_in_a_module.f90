! Whole programs in which the mistake is spread over a module, its callers, branches and loops.
module state
  integer, parameter :: n = 64
  integer :: u(n), flag
contains
  subroutine upload()
    !$omp target enter data map(to: u)
  end subroutine
  subroutine download()
    !$omp target exit data map(release: u)
  end subroutine
  subroutine bump()
    integer :: i
    !$omp target
    !$omp teams distribute parallel do
    do i = 1, n
      u(i) = u(i) + 1  ! expect: lost-device-write
    end do
    !$omp end target
  end subroutine
  subroutine raise()
    !$omp target
    flag = 1  ! expect: lost-scalar-write
    !$omp end target
  end subroutine
end module
program p
  use state
  u = 0
  call upload()
  do k = 1, 3
    call bump()
  end do
  call download()
  call raise()
  if (any(u /= 3) .or. flag /= 1) error stop
end program
