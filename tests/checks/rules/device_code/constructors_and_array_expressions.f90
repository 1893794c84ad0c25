module vectors
contains
  real function length(v)
    !$omp declare target
    real, intent(in) :: v(:)
    length = sqrt(sum(v*v))
  end function
  elemental real function twice(x)
    !$omp declare target
    real, intent(in) :: x
    twice = 2*x
  end function
  subroutine wrong(x, y, r, near, n)
    real :: x(n), y(n), r(n), v(2)
    integer :: near(4, n)
    !$omp target teams loop private(v)
    do i = 1, n
      v = [x(i), y(i)]  ! expect: device-allocation
      r(i) = length([(x(k), k = 1, i)])  ! expect: device-allocation
      r(i) = length(v - 1)  ! expect: device-allocation
      if (length(x(near(:, i))) > 1) r(i) = 0  ! expect: device-allocation
    end do
  end subroutine
  subroutine right(x, y, r, n)
    real :: x(n), y(n), r(n), v(2)
    !$omp target teams loop private(v)
    do i = 1, n
      v = [1., 0.]
      v(1) = x(i)
      v = twice(v - 1)
      r(i) = length(v) + sum(v*y(1:2))
    end do
  end subroutine
end module
