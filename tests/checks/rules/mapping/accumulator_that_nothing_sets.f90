module sizes
  integer, parameter :: n = 2000
end module
module av
  use sizes
  real, allocatable :: mean(:)
contains
  subroutine init()
    allocate(mean(n))
    mean = 0
    !$omp target enter data map(alloc: mean)
  end subroutine
  subroutine add(u)
    real :: u(n)
    !$omp target teams distribute parallel do map(to: u)
    do i = 1, n
      mean(i) = mean(i) + u(i) ! expect: uninitialized-device-read
    end do
  end subroutine
end module
program main
  use sizes
  use av
  real :: u(n)
  u = 1
  call init()
  do it = 1, 9
    if (it > 3) call add(u)
  end do
  !$omp target exit data map(from: mean)
  print *, sum(mean)
end program
