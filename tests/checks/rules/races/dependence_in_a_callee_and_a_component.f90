module m
  type field
    real :: v(99)
  end type
contains
  subroutine relax(a, i)
    real :: a(:)
    a(i) = a(i - 1)
  end subroutine
  subroutine s(a, f, n, shift)
    real :: a(:)
    type(field) :: f
    integer, parameter :: lag = 2
    !$omp target teams loop
    do i = 2, n
      call relax(a, i)  ! expect: loop-carried-dependence
    end do
    !$omp target teams loop
    do i = 99, 3, -1
      f%v(i) = f%v(i - lag)  ! expect: loop-carried-dependence
    end do
  end subroutine
end module
