program p
  real, allocatable :: old(:), new(:), swap(:)
  allocate(old(99), new(99))
  old = 1
  !$omp target enter data map(to: old) map(alloc: new)
  do k = 1, n
    !$omp target
    new = 2*old
    !$omp end target
    call move_alloc(old, swap)
    call move_alloc(new, old)
    call move_alloc(swap, new)
  end do
  !$omp target exit data map(from: old) map(delete: new)
  print *, old
  deallocate(old, new)
end program
