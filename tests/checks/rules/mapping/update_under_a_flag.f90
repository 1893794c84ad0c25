subroutine s(a, verbose)
  real :: a(9)
  logical :: verbose
  !$omp target data map(a)
  !$omp target
  a = 1
  !$omp end target
  if (verbose) then
    !$omp target update from(a)
  end if
  print *, a  ! expect: stale-host-read
  !$omp end target data
end subroutine
