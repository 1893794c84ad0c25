program p
  real :: a(100)
  a = 0
  !$omp target teams loop map(a(1:50))
  do i = 1, 50
    a(2*i) = 1  ! expect: map-out-of-bounds
  end do
end program
