program p
  real, allocatable :: a(:)
  allocate(a(3))
  !$omp target enter data map(alloc: a)
  a = [1.0, 2.0, 3.0, 4.0]  ! expect: freed-while-mapped
end program
