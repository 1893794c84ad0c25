module m
  implicit none
  type, abstract :: law
  contains
    procedure(pressure), deferred :: of
  end type
  abstract interface
    real function pressure(self, density)
      import :: law
      class(law), intent(in) :: self
      real, intent(in) :: density
    end function
  end interface
  type, extends(law) :: linear
    real :: slope = 2
  contains
    procedure :: of => linear_pressure
  end type
  type, extends(linear) :: stiff
    real :: offset = 10
  contains
    procedure :: of => stiff_pressure
  end type
  type :: tally
    integer, pointer :: ended => null()
  contains
    final :: count_end
  end type
contains
  real function linear_pressure(self, density)
    !$omp declare target
    class(linear), intent(in) :: self
    real, intent(in) :: density
    linear_pressure = self%slope*density
  end function
  real function stiff_pressure(self, density)
    !$omp declare target
    class(stiff), intent(in) :: self
    real, intent(in) :: density
    stiff_pressure = self%linear%of(density) + self%offset
  end function
  real function at_three(given)
    !$omp declare target
    class(law), intent(in) :: given
    at_three = given%of(3.0)
    select type (given)
    type is (stiff)
      at_three = -at_three
    end select
  end function
  subroutine count_end(self)
    !$omp declare target
    type(tally), intent(inout) :: self
    if (associated(self%ended)) self%ended = self%ended + 1
  end subroutine
  real function twice(f, x)
    !$omp declare target
    real, external :: f
    real, intent(in) :: x
    twice = f(f(x))
  end function
  real function squared(x)
    !$omp declare target
    real, intent(in) :: x
    squared = x*x
  end function
  integer function elements(a)
    !$omp declare target
    integer, intent(in) :: a(..)
    elements = 10*rank(a) + size(a)
  end function

  subroutine test(failed)
    !$omp declare target
    integer :: failed
    class(law), allocatable :: chosen
    integer, target :: ended
    integer :: grid(2, 3), bits
    real :: number
    equivalence (bits, number)

    EXPECT(at_three(linear()) == 6 .and. at_three(stiff()) == -16)
    allocate (stiff :: chosen)
    EXPECT(chosen%of(1.0) == 12)
    EXPECT(twice(squared, 3.0) == 81)
    EXPECT(elements(grid) == 26 .and. elements(failed) == 1)
    number = 1
    EXPECT(bits == 1065353216)
    ended = 0
    block
      type(tally) :: watched
      watched%ended => ended
    end block
    EXPECT(ended == 1)
  end subroutine
end module
