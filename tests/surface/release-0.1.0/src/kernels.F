#if !defined(USE_GPU) || _OPENMP != 201811
#error the macros are not as configured
#endif
module kernels
implicit none
#include "kinds.h"
contains
  subroutine add_up(n, a, x, y, total)
    integer :: n, i, j
    real(wp) :: a, x(n, NX), y(:, :), total
    !$omp target teams distribute parallel do collapse(2) map(to: x) reduction(+: total)
    do i = 1, n
      do j = 1, NX
        y(i, j) = TWICE(a)*x(i, j)
        total = total + y(i, j)
      end do
    end do
  end subroutine

  subroutine serial(x)
    real :: x(NX), last
    integer :: i
    last = 0
    !$omp target map(tofrom: x)
    do i = 1, NX
      x(i) = i
    end do
    last = x(NX)
    !$omp end target
    print *, last
  end subroutine
end module
