subroutine wrong(f, width, ni, nj)
  real :: f(ni, nj)
  integer :: width(nj)
  !$omp target teams distribute parallel do
  do j = 2, nj
    do i = 1, width(j)
      f(i, j) = f(i, j) + f(i, j - 1)  ! expect: loop-carried-dependence
    end do
  end do
end subroutine
subroutine right(f, width, ni, nj)
  real :: f(ni, nj)
  integer :: width(nj)
  !$omp target teams distribute parallel do
  do j = 1, nj
    do i = 2, width(j)
      f(i, j) = f(i, j) + f(max(i - 1, 1), j)
    end do
  end do
end subroutine
