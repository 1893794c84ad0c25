module sizes
  integer, parameter :: n = 2000
end module
module er
  use sizes
contains
  subroutine fatal(text)
    character(*) :: text
    print *, text
    call abort()
  end subroutine
end module
program main
  use sizes
  use er
  real :: u(n), v(n)
  mode = 1 + command_argument_count()
  !$omp target data map(alloc: u) map(from: v)
  select case (mode)
  case (1)
    !$omp target teams distribute parallel do
    do i = 1, n
      u(i) = 1
    end do
  case default
    call fatal('bad mode')
  end select
  !$omp target teams distribute parallel do
  do i = 1, n
    v(i) = u(i)
  end do
  !$omp end target data
  print *, v(1)
end program
