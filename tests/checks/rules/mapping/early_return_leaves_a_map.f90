subroutine s(early)
  logical :: early
  real, allocatable :: w(:)
  allocate(w(9))
  !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
  if (early) return
  !$omp target exit data map(delete: w)
end subroutine
