module m
  type t
    real, pointer :: v(:)
  end type
  !$omp declare mapper(t :: x) map(x, x%v)
end module
program p
  use m
  type(t) :: f
  allocate(f%v(9))
  !$omp target
  f%v(1) = 0
  !$omp end target
end program
