module any_rank
  implicit none
  type :: point
    real :: x = 1, y = 2
    character(3) :: name = 'abc'
    integer :: counts(2) = 0
  end type
contains
  integer function summed(a)
    integer, intent(in) :: a(..)
    select rank (a)
    rank (0)
      summed = a
    rank (1)
      summed = sum(a) + 100*lbound(a, 1)
    rank (2)
      summed = a(2, 1)
    rank default
      summed = -rank(a)
    end select
  end function
  function facts(a)
    type(*), intent(in) :: a(..)
    integer, allocatable :: facts(:)
    facts = [rank(a), size(a), shape(a), lbound(a)]
  end function
  integer function passed_on(a)
    integer, intent(in), optional :: a(..)
    passed_on = 0
    if (present(a)) passed_on = summed(a) + size(a, 1)
  end function
  integer function length(a)
    class(*), intent(in) :: a(..)
    length = -1
    select rank (a)
    rank (1)
      select type (a)
      type is (character(*))
        length = len(a)*size(a)
      end select
    end select
  end function
  subroutine grow(a)
    real, allocatable, intent(inout) :: a(..)
    select rank (a)
    rank (1)
      if (allocated(a)) deallocate (a)
      allocate (a(0:2), source=1.5)
      return
    end select
    error stop 20
  end subroutine
  elemental real function scaled(x, by)
    real, intent(in) :: x
    real, intent(in), optional :: by
    scaled = x
    if (present(by)) scaled = x*by
  end function
  real function both(x, by)
    real, intent(in) :: x(2)
    real, intent(in), optional :: by(:)
    both = sum(scaled(x, by))
  end function
  subroutine make_words(words)
    character(*), allocatable :: words(:)
    allocate (words(2))
    words = 'abcdef'
  end subroutine
  subroutine double(a)
    real :: a(2)
    a = 2*a
  end subroutine
end module

program ranks
  use any_rank
  implicit none
  integer :: v(0:3) = [1, 2, 3, 4], m(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), cube(1, 1, 1) = 0
  real, allocatable :: heap(:)
  type(point), target :: points(4)
  real, pointer :: ys(:)
  character(3), allocatable :: words(:)

  if (any([summed(7), summed(v), summed(v(::2)), summed(m), summed(cube)] /= [7, 110, 104, 2, -3])) error stop 1
  if (any(facts(m) /= [2, 6, 2, 3, 1, 1]) .or. any(facts(1.0) /= [0, 1])) error stop 2
  if (passed_on(m) /= 4 .or. passed_on() /= 0) error stop 3
  if (length(['abc', 'def']) /= 6 .or. length(v) /= -1) error stop 4
  call grow(heap)
  if (lbound(heap, 1) /= 0 .or. sum(heap) /= 4.5) error stop 5
  if (both([1.0, 2.0]) /= 3 .or. both([1.0, 2.0], [3.0, 4.0]) /= 11) error stop 6

  ys => points(4:1:-2)%y
  ys = [8, 9]
  call double(ys)
  call double(points(1:2)%x)
  if (any(points%y /= [2, 18, 2, 16]) .or. any(points%x /= [2, 2, 1, 1])) error stop 7
  associate (letters => points%name(2:3), second => points(2:)%counts(2))
    letters(3) = 'YZ'
    second = [1, 2, 3]
  end associate
  if (points(3)%name /= 'aYZ' .or. any(points%counts(2) /= [0, 1, 2, 3]) .or. any(points%counts(1) /= 0)) error stop 8
  call make_words(words)
  if (any(words /= 'abc')) error stop 9
  print '(a)', 'ok'
end program
