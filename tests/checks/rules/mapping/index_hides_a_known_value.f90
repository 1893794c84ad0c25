program example
  integer :: a(10), i
  i = -7
  !$omp target
  do concurrent (i=1:10)
    a(i) = 1
  end do
  !$omp end target
  i = -7
  !$omp target
  forall (i=1:10) a(i) = 2
  !$omp end target
  print *, a
end
