subroutine wrong(err, n, m, worst, at)
  real :: err(n, m)
  integer :: at(2)
  !$omp target teams loop collapse(2) reduction(max: worst)
  do j = 1, m
    do i = 1, n
      if (abs(err(i, j)) >= worst) then
        at(1) = i  ! expect: data-race
        at(2) = j
      end if
      worst = max(worst, abs(err(i, j)))
    end do
  end do
end subroutine
subroutine right(err, n, m, worst, at)
  real :: err(n, m)
  integer :: at
  !$omp target teams loop collapse(2) reduction(min: at)
  do j = 1, m
    do i = 1, n
      if (abs(err(i, j)) == worst) at = min(at, i + n*(j - 1))
    end do
  end do
end subroutine
