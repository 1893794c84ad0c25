subroutine wrong(fine, coarse, n, ratio)
  integer :: ratio
  real :: fine(n, n), coarse(n/ratio, n/ratio)
  !$omp target teams loop collapse(2) private(ic, jc)
  do j = 1, n
    do i = 1, n
      ic = (i - 1)/ratio + 1
      jc = (j - 1)/ratio + 1
      coarse(ic, jc) = coarse(ic, jc) + fine(i, j)  ! expect: data-race
    end do
  end do
end subroutine
subroutine right(flat, grid, n)
  real :: flat(n*n), grid(n, n)
  !$omp target teams loop private(i, j)
  do k = 1, n*n
    i = mod(k - 1, n) + 1
    j = (k - 1)/n + 1
    grid(i, j) = grid(i, j) + flat(k)
  end do
  !$omp target teams loop
  do k = 1, n
    flat(mod(k, n) + 1) = flat(mod(k, n) + 1) + grid(k, 1)
  end do
end subroutine
