module sizes
  integer, parameter :: n = 2000
end module
module op
  use sizes
  integer :: iq = 1, it = 2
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
  use op
  real :: q(n, 2)
  q = 0
  !$omp target enter data map(to: q)
  call bump(q(:, iq))
  q(:, it) = q(:, it) + 1
  !$omp target update to(q(:, it))
  call bump(q(:, it))
  !$omp target exit data map(from: q)
  print *, sum(q)
end program
