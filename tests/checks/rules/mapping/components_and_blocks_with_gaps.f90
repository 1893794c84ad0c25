subroutine s(p, n)
  type particle
    real :: x, y
  end type
  type(particle) :: p(n)
  real :: g(9, 9)
  !$omp target enter data map(to: p(:)%x)  ! expect: noncontiguous-map
  !$omp target data map(g(1:4, 1:4))  ! expect: noncontiguous-map, needless-copy
  !$omp end target data
end subroutine
