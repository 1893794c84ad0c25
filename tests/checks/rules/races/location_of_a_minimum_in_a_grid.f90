subroutine wrong(dt, nx, ny, dtmin, imin, jmin)
  real :: dt(nx, ny)
  !$omp target teams distribute parallel do collapse(2) reduction(min: dtmin) map(imin, jmin) private(cell)
  do j = 1, ny
    do i = 1, nx
      cell = 0.7*dt(i, j)
      if (cell < dtmin) then
        dtmin = cell
        imin = i  ! expect: data-race
        jmin = j
      end if
    end do
  end do
end subroutine
subroutine right(dt, nx, ny, dtmin, imin)
  real :: dt(nx, ny), dtmin(ny)
  integer :: imin(ny)
  !$omp target teams distribute parallel do
  do j = 1, ny
    do i = 1, nx
      if (dt(i, j) < dtmin(j)) then
        dtmin(j) = dt(i, j)
        imin(j) = i
      end if
    end do
  end do
end subroutine
