module sizes
  integer, parameter :: n = 2000
end module
module op
  use sizes
  real :: m(n, 2)
contains
  subroutine work()
    !$omp target enter data map(always, to: m(:, 1))
    !$omp target teams distribute parallel do
    do i = 1, n
      m(i, 2) = m(i, 1)
    end do
    !$omp target exit data map(release: m(:, 1))
  end subroutine
end module
program main
  use sizes
  use op
  m = 1
  !$omp target data map(m)
  call work()
  !$omp end target data
  print *, m(1, 2)
end program
