#if !defined(USE_GPU) || _OPENMP != 202011
#error the macros are not as configured
#endif
C Fixed form, whatever the suffix says, with lines of more than 72 columns.
      module kernels
      implicit none
#include "kinds.h"
      real(wp) :: offset = 1
!$omp declare target(offset)
      contains
      subroutine add_up(n, a, x, y, total)
      integer :: n, i, j
      real(wp) :: a, x(n, NX), y(:, :), total
!$omp target teams distribute parallel do collapse(2) map(to: x)
!$omp& reduction(+: total)
      do i = 1, n
        do j = 1, NX
          y(i, j) = HALF(a)*x(i, j)                                          + offset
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
