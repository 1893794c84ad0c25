! Heat spreads over a square plate from one hot edge, until nothing changes any more.
module heat
  implicit none
  integer, parameter :: dp = kind(1.0d0)
contains
  subroutine relax(n, old, new)
    integer, intent(in) :: n
    real(dp), intent(in) :: old(0:n+1, 0:n+1)
    real(dp), intent(inout) :: new(0:n+1, 0:n+1)
    integer :: i, j

    !$omp target teams distribute parallel do collapse(2) map(to: old) map(tofrom: new)
    do j = 1, n
      do i = 1, n
        new(i, j) = 0.25_dp*(old(i-1, j) + old(i+1, j) + old(i, j-1) + old(i, j+1))
      end do
    end do
  end subroutine relax

  function largest_change(n, old, new) result(change)
    integer, intent(in) :: n
    real(dp), intent(in) :: old(0:n+1, 0:n+1), new(0:n+1, 0:n+1)
    real(dp) :: change
    integer :: i, j

    change = 0
    !$omp target teams distribute parallel do collapse(2) reduction(max: change) map(to: old, new)
    do j = 1, n
      do i = 1, n
        change = max(change, abs(new(i, j) - old(i, j)))
      end do
    end do
  end function largest_change
end module heat

program plate
  use heat
  implicit none
  integer, parameter :: n = 31
  real(dp) :: even(0:n+1, 0:n+1), odd(0:n+1, 0:n+1)
  integer :: step

  even = 0
  even(:, 0) = 100
  odd = even

  !$omp target data map(tofrom: even) map(to: odd)
  do step = 1, 10000
    call relax(n, even, odd)
    call relax(n, odd, even)
    if (largest_change(n, odd, even) < 1.0e-6_dp) exit
  end do
  !$omp end target data

  ! By symmetry, the centre settles at a quarter of the hot edge's temperature.
  print '(a, f6.2)', 'centre:', even((n + 1)/2, (n + 1)/2)
end program plate
