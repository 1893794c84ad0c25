program p
  real, allocatable :: a(:), b(:), c(:)
  allocate(a(3), b(3), c(6))
  !$omp target enter data map(alloc: a, b)
  a = [a, 1.0]  ! expect: freed-while-mapped
  b = 0
  call move_alloc(c, b)  ! expect: freed-while-mapped
end program
