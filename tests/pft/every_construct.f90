module shapes
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  private
  public :: shape, operator(+), scale, walk
  enum, bind(c)
    enumerator :: red = 1, green
  end enum
  type :: shape
    real(wp), allocatable :: points(:, :)
  contains
    procedure :: area => shape_area
  end type shape
  interface operator(+)
    module procedure joined
  end interface
  interface
    subroutine outside(f, n)
      integer, intent(in) :: n
      interface
        real function f(x)
          real x
        end function f
      end interface
    end subroutine outside
    subroutine other()
    end subroutine
  end interface
  integer :: calls
  !$omp declare target(calls)
contains
  pure real(wp) function shape_area(self) result(area)
    class(shape), intent(in) :: self
    area = sum(self%points(1, ::2))
  end function shape_area
  function joined(a, b)
    type(shape), intent(in) :: a, b
    type(shape) :: joined
    joined%points = a%points + b%points
  end function
  subroutine scale(a, n, total)
    integer :: n, i, j
    real(wp) :: a(n, n), total
    !$omp target data map(tofrom: a)
    !$omp target teams distribute parallel do collapse(2) reduction(+: total)
    do j = 1, n
      do i = 1, n
        if (a(i, j) > 0._wp .and. i /= j) then
          total = total + a(i, j)
        else if (i == j) then
          cycle
        else
          a(i, j) = 0
        end if
      end do
    end do
    !$omp end target teams distribute parallel do
    !$omp target
    !$omp parallel
    !$omp atomic capture
    i = calls
    calls = calls + 1
    !$omp end atomic
    !$omp end parallel
    !$omp end target
    !$omp end target data
  end subroutine scale
  subroutine walk(item, v)
    class(*) :: item
    real :: v(:)
    integer :: i, j
    select type (it => item)
    type is (integer)
      select case (it)
      case (1, 3:)
        call inner(it)
      case default
        stop 'no ('
      end select
    class default
      return
    end select
    rows: do while (v(1) < 3)
      block
        real :: t
        associate (first => v(1))
          t = first
        end associate
        if (t > 0) exit rows
      end block
    end do rows
    where (v > 0)
      v = 1
    elsewhere
      v = [(real(i), i = 1, size(v))]
    end where
    do 10 i = 1, 2
      do 10 j = 1, 2
        print *, i, j
10  continue
    !$omp parallel sections
    v(1) = 1
    !$omp section
    v(2) = 2
    !$omp end parallel sections
  contains
    subroutine inner(k)
      integer :: k
      write (*, '(i0)') k
    end subroutine inner
  end subroutine walk
end module shapes
subroutine legacy(x)
  real*8 x, twice, y
  common /state/ y
  twice(y) = 2 * y
  x = twice(x)
  entry again(x)
  x = 0
end
program main
  use shapes
  call legacy(1d0)
end program main
