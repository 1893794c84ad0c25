! An expression that gives a shape, a length or bounds as well as values calls its functions once.
module counting
  implicit none
  type holder
    integer, allocatable :: a(:)
  end type
  integer :: calls = 0
contains
  integer function two()
    calls = calls + 1
    two = 2
  end function
  function list()
    integer, allocatable :: list(:)
    list = [1, two(), 3]
  end function
  function word()
    character(:), allocatable :: word
    word = repeat('a', two())
  end function
  function words()
    character(:), allocatable :: words(:)
    allocate (character(two()) :: words(3))
    words(:) = 'ab'
  end function
  impure elemental integer function doubled(i)
    integer, intent(in) :: i
    doubled = i*two()
  end function
  elemental subroutine set(to, from)
    integer, intent(out) :: to
    integer, intent(in) :: from
    to = from
  end subroutine
  logical function is_given(a)
    integer, optional :: a(:)
    is_given = present(a)
  end function
  subroutine expect(number, count, holds)
    integer, intent(in) :: number, count
    logical, intent(in) :: holds
    if (calls /= count .or. .not. holds) print *, 'fact', number, 'made', calls, 'calls:', holds
    calls = 0
  end subroutine
end module

use counting
implicit none
integer, allocatable :: a(:), b(:), c(:), d(:), e(:), m(:, :)
character(:), allocatable :: s, t(:), u(:)
character(3) :: fixed(3)
character(3), target :: one(2)
character(3), pointer :: p
type(holder) :: h(2), g(3)
integer :: i, status(2)

allocate (a, b, source=list())
call expect(1, 1, all(a == [1, 2, 3]) .and. all(b == a))
allocate (c, source=a*two() + list())
call expect(2, 2, all(c == [3, 6, 9]))
allocate (d, e, source=doubled(a))
call expect(3, 3, all(d == [2, 4, 6]) .and. all(e == d))
allocate (s, source=word())
call expect(4, 1, s == 'aa' .and. len(s) == 2)
allocate (t, source=words())
call expect(5, 1, all(t == 'ab') .and. len(t) == 2)
allocate (h(two())%a(0:1), source=7, stat=status(two()))
call expect(6, 2, all(h(2)%a == 7) .and. status(2) == 0)
a = h(two())%a
call expect(7, 1, lbound(a, 1) == 0 .and. all(a == 7))
g(two())%a = b
call expect(8, 1, all(g(2)%a == b))
g(:two()) = h(2)
call expect(9, 1, all(g(1)%a == 7))
u = words() // word()
call expect(10, 2, all(u == 'abaa') .and. len(u) == 4)
a = [(i, i = 1, two())]
call expect(11, 1, all(a == [1, 2]))
m = spread(doubled(b), 2, 4)
call expect(12, 3, sum(m) == 48)
call set(b, two())
call expect(13, 1, all(b == 2))
fixed = 'abc'
fixed(:)(two():) = 'x'
call expect(14, 1, all(fixed == 'ax'))
one = 'abc'
p => one(two())
call expect(15, 1, p == 'abc')
i = merge(1, 0, is_given(h(two())%a))
call expect(16, 1, i == 1)
deallocate (a)
allocate (a, mold=list())
call expect(17, 1, size(a) == 3)
call mvbits(1, 0, 1, b(two()), 0)
call expect(18, 1, b(2) == 3)
fixed = trim(fixed(two())) // word()
call expect(19, 2, all(fixed == 'axa'))
print '(a)', 'ok'
end
