! The right-hand side is evaluated before any store, whatever other name it has for the target.
module names
  implicit none
  type base
    integer :: x
  end type
  type, extends(base) :: pair
    integer :: y
  end type
  type nest
    type(pair) :: inner
  end type
  type view
    integer, pointer :: p(:)
  end type
  type counted
    integer :: n
  end type
  interface assignment(=)
    module procedure add_one
  end interface
  integer, pointer :: field(:)
  integer :: first(4)
  common /both/ first
  integer, parameter :: up(4) = [1, 2, 3, 4], down(4) = [4, 3, 2, 1]
contains
  elemental integer function in_field(i)
    integer, intent(in) :: i
    in_field = field(i)
  end function
  elemental integer function in_view(s, i)
    type(view), intent(in) :: s
    integer, intent(in) :: i
    in_view = s%p(i)
  end function
  elemental integer function x_of(r)
    type(pair), intent(in) :: r
    x_of = r%x
  end function
  function the_field()
    integer, pointer :: the_field(:)
    the_field => field
  end function
  elemental subroutine add_one(to, from)
    type(counted), intent(out) :: to
    type(counted), intent(in) :: from
    to%n = from%n + 1
  end subroutine
  elemental subroutine set(to, from)
    integer, intent(out) :: to
    integer, intent(in) :: from
    to = from
  end subroutine

  subroutine through_functions
    integer, target :: a(4)
    type(view) :: s
    integer :: i
    field => a
    s%p => a
    a = up; a = in_field(down)
    if (any(a /= down)) error stop 1
    a = up; s%p = in_view(s, down)
    if (any(a /= down)) error stop 2
    a = up; where (up > 0) a = in_field(down)
    if (any(a /= down)) error stop 3
    a = up; forall (i = 1:4) a(i) = in_field(5 - i)
    if (any(a /= down)) error stop 4
    a = up; forall (i = 1:4, in_view(s, 5 - i) > 0) a(i) = 0
    if (any(a /= 0)) error stop 5
    a = up; a(4:1:-1) = the_field()
    if (any(a /= down)) error stop 6
    a = up
    associate (u => a)
      u = in_field(down)
    end associate
    if (any(a /= down)) error stop 7
    a = up
    !$omp target map(a, s%p)
    a = in_view(s, down)
    !$omp end target
    if (any(a /= down)) error stop 8
    a = up; forall (i = 1:2) a(2*i - 1:2*i) = in_field(down(2*i - 1:2*i))
    if (any(a /= down)) error stop 9
  end subroutine

  subroutine through_parts
    type(pair), target :: r(4)
    type(pair), pointer :: q(:)
    type(nest) :: t(4)
    integer :: second(4)
    common /both/ second
    r%x = up; r%base%x = r(4:1:-1)%x
    if (any(r%x /= down)) error stop 11
    t%inner%x = up; t%inner%x = t(4:1:-1)%inner%x
    if (any(t%inner%x /= down)) error stop 12
    q => r(4:1:-1)
    r%x = up; r%x = x_of(q)
    if (any(r%x /= down)) error stop 13
    first = up; second = first(4:1:-1)
    if (any(second /= down)) error stop 14
    second = [2, 3, 4, 1]; second(second) = up
    if (any(second /= [4, 1, 2, 3])) error stop 15
  end subroutine

  subroutine through_subroutines
    integer :: a(4)
    type(counted) :: c(4)
    a = up; call set(a, a(4:1:-1) + 0)
    if (any(a /= down)) error stop 21
    a = up; call set(a, a(1) + 1)
    if (any(a /= 2)) error stop 22
    c%n = up; c = c(4:1:-1)
    if (any(c%n /= down + 1)) error stop 23
    c%n = up; c = c(1)
    if (any(c%n /= 2)) error stop 24
  end subroutine

  subroutine strings
    character(3) :: s(3)
    character(:), allocatable :: d(:)
    s = ['ab ', 'cd ', 'ef ']; s(:)(2:) = trim(s(1))
    if (any(s /= ['aab', 'cab', 'eab'])) error stop 31
    s = ['ab ', 'cd ', 'ef ']; s(:)(1:len_trim(s(1))) = 'x'
    if (any(s /= 'x')) error stop 32
    d = ['abc', 'def']; d = d // d
    if (len(d) /= 6 .or. any(d /= ['abcabc', 'defdef'])) error stop 33
    d = d(2:1:-1)(2:3)
    if (len(d) /= 2 .or. any(d /= ['ef', 'bc'])) error stop 34
  end subroutine
end module

use names
call through_functions
call through_parts
call through_subroutines
call strings
print '(a)', 'ok'
end
