module sizes
  integer, parameter :: n = 2000
end module
program main
  use sizes
  real, target :: a(n), b(n)
  real, pointer :: p(:), q(:), t(:)
  p => a
  q => b
  a = 1
  !$omp target data map(a) map(alloc: b)
  do it = 1, 2
    !$omp target teams distribute parallel do
    do i = 1, n
      q(i) = p(i) + 1
    end do
    t => p
    p => q
    q => t
  end do
  !$omp target update from(a)
  print *, p(1)
  !$omp end target data
end program
