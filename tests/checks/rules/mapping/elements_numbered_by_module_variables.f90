module sizes
  integer, parameter :: n = 2000
end module
module reg
  use sizes
  type field
    real, allocatable :: v(:)
  end type
  type(field) :: fs(2)
  integer :: itemp, itopo
contains
  subroutine bump(x)
    real :: x(n)
    !$omp target teams distribute parallel do
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine
end module
program main
  use sizes
  use reg
  itemp = 1
  itopo = 2
  do k = 1, 2
    allocate(fs(k)%v(n))
    fs(k)%v = k
    !$omp target enter data map(to: fs(k)%v)
  end do
  call bump(fs(itemp)%v)
  print *, fs(itopo)%v(1)
  !$omp target update from(fs(itemp)%v)
  print *, fs(itemp)%v(1)
end program
