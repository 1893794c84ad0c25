! A plate at 100 degrees cools in air at 20. It has mistakes, on purpose: docs/tutorial.md mends them.
program cooling
  implicit none
  integer, parameter :: n = 500, steps = 100
  real(8) :: plate(n, n), total
  integer :: i, j, step

  plate = 100
  do step = 1, steps
    !$omp target teams distribute parallel do collapse(2) map(to: plate)
    do i = 1, n
      do j = 1, n
        plate(i, j) = plate(i, j) - (plate(i, j) - 20)/100
      end do
    end do
  end do

  total = 0
  !$omp target teams distribute parallel do collapse(2) map(to: plate)
  do j = 1, n
    do i = 1, n
      total = total + plate(i, j)
    end do
  end do

  print '(a, f6.2)', 'mean:', total/n**2
end program cooling
