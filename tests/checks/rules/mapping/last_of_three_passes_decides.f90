module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  real :: a(n)
  !$omp target data map(from: a)
  do it = 1, 3
    if (mod(it, 2) == 0) then
      a = 1
    else
      !$omp target teams distribute parallel do
      do i = 1, n
        a(i) = 2
      end do
    end if
  end do
  !$omp target teams distribute parallel do
  do i = 1, n
    a(i) = a(i) + 1
  end do
  !$omp end target data
  print *, a(1)
end program
