program p
  type grid
    integer :: n
    real, allocatable :: v(:), w(:)
  end type
  type(grid) :: g
  allocate(g%v(9), g%w(9))
  g%v = 1
  g%w = 1
  !$omp target enter data map(to: g%v, g%w)
  g%w(2) = 5
  !$omp target teams loop
  do i = 1, 9
    g%v(i) = g%v(i) + g%w(i)  ! expect: stale-device-read
  end do
  print *, g%w(1)
  print *, g%v(1)  ! expect: stale-host-read
  !$omp target exit data map(delete: g%v, g%w)
end program
