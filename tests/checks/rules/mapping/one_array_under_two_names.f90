module aliases
  integer :: global(4), total
contains
  subroutine first(part, n, whole)
    integer :: n, part(n), whole(4)
    !$omp target map(to: part, whole) map(from: total)
    total = whole(4) + sum(part)
    !$omp end target
  end subroutine
  subroutine last(part)
    integer :: part(1)
    !$omp target map(to: part, global) map(from: total)
    total = global(4) + part(1)
    !$omp end target
  end subroutine
end module
program main
  use aliases
  integer :: own(4)
  own = 1; global = 3
  call first(own, 0, own)
  call last(global)
  print *, total
end program
