program sections_start_at_one
  type pair
    integer :: key
  end type
  type(pair) :: p(0:3)
  integer :: u(0:3, 2), i
  associate(column => u(:, 2), keys => p%key)
    !$omp target teams distribute parallel do
    do i = 1, 4
      column(i) = i
      keys(i) = i
    end do
  end associate
  associate(whole => u)
    !$omp target teams distribute parallel do map(whole(0:2, 1))
    do i = 0, 3
      whole(i, 1) = i  ! expect: map-out-of-bounds
    end do
  end associate
  print *, u, p
end program
