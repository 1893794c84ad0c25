subroutine s(x, y, m)
  real :: x(m, *), y(*)
  !$omp target data map(x(:, 1:m), y(:m))  ! expect: needless-copy
  !$omp target update from(x)  ! expect: assumed-size-map
  !$omp end target data
end subroutine
