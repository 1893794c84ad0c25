! A value does not outlast a change under another name.
subroutine s(a)
  real :: a(9)
  integer :: k
  k = 10
  associate (m => k)
    m = 9
    !$omp target map(a)
    a(k) = 0
    !$omp end target
  end associate
end
