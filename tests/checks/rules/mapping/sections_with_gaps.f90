subroutine s(g, n)
  real :: g(n, n, n)
  !$omp target enter data map(to: g(:, :, 2:3))
  !$omp target update to(g(1, :, 2))
  !$omp target exit data map(from: g(2:n - 1, :, 2))  ! expect: noncontiguous-map
end subroutine
subroutine t(g, n)
  real :: g(n, n, n)
  !$omp target enter data map(to: g(1:n, 2:3, 1))
end subroutine
