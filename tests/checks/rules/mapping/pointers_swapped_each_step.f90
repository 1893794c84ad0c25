program p
  real, allocatable, target :: a(:), b(:)
  real, pointer :: old(:), new(:), swap(:)
  allocate(a(99), b(99))
  a = 1
  old => a
  new => b
  !$omp target data map(to: a) map(alloc: b)
  do k = 1, n
    !$omp target
    new = 2*old
    !$omp end target
    swap => old
    old => new
    new => swap
  end do
  !$omp target update from(old)
  print *, old
  print *, new  ! expect: stale-host-read
  !$omp end target data
end program
