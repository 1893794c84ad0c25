program main
  implicit none
  integer, parameter :: n = 1000
  real(8) :: field(8*n), constant(4*n), result(3*n), ignored(2*n), spare(n), idle(n/2), needed(n)
  integer :: step
  field = 1; constant = 2; result = 0; spare = 0; needed = 0
  do step = 1, 5
    !$omp target map(tofrom: field) map(to: constant)
    field = field + constant(step)
    !$omp end target
  end do
  !$omp target data map(alloc: idle) map(to: spare, needed)
  !$omp target map(tofrom: result) map(from: ignored)
  result = spare(1)
  ignored = 1
  !$omp end target
  !$omp target update to(spare)
  do step = 1, 3
    needed(1) = step
    !$omp target update to(needed)
    !$omp target
    needed(2) = needed(1)
    !$omp end target
    !$omp target update from(needed)
    if (needed(2) /= step) error stop
  end do
  !$omp end target data
  print *, field(1), result(1)
end program
