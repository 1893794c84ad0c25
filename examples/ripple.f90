! A serial program to port: ripples on a pond, by the wave equation.
program ripple
  implicit none
  integer, parameter :: n = 200
  real(8) :: height(n, n), speed(n, n), around, energy
  integer :: i, j, step

  height = 0
  speed = 0
  height(90:110, 90:110) = 1
  do step = 1, 100
    do j = 2, n - 1
      do i = 2, n - 1
        around = height(i - 1, j) + height(i + 1, j) + height(i, j - 1) + height(i, j + 1)
        speed(i, j) = speed(i, j) + 0.1d0*(around - 4*height(i, j))
      end do
    end do
    energy = 0
    do j = 1, n
      do i = 1, n
        height(i, j) = height(i, j) + speed(i, j)
        energy = energy + speed(i, j)**2
      end do
    end do
    if (mod(step, 50) == 0) print '(a, f6.3, a, f6.3)', 'peak:', maxval(height), '  energy:', energy
  end do
end program
