real function dot(x)
  real :: x(999)
  dot = 0
  !$omp target
  !$omp teams distribute parallel do reduction(+: dot)  ! expect: lost-scalar-write
  do i = 1, 999
    dot = dot + x(i)
  end do
  !$omp end target
end function
