subroutine s()
  real :: w(9)
  do k = 1, 3
    !$omp target enter data map(alloc: w)  ! expect: unbalanced-map
  end do
  !$omp target exit data map(release: w)
end subroutine
