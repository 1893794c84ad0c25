! The kernel takes a new copy of a scalar associate name, though its structure is mapped.
program p
  type grid
    integer :: n
  end type
  type(grid) :: g
  real :: a(9)
  g%n = 1
  !$omp target data map(to: g)
  g%n = 2
  associate (n => g%n)
    !$omp target map(from: a)
    a = n
    !$omp end target
  end associate
  !$omp end target data
end
