! None of these is the `n` of the array's bounds.
module sizes
  integer :: n
end module
subroutine s(a, n, m)
  use sizes, only: rows => n
  real :: a(n)
  !$omp target map(a)
  a(rows + 1) = 0
  !$omp end target
  associate (n => m)
    !$omp target map(a)
    a(n + 1) = 0
    !$omp end target
  end associate
  call inner(m)
contains
  subroutine inner(n)
    !$omp target map(a)
    a(n + 1) = 0
    !$omp end target
  end subroutine
end
