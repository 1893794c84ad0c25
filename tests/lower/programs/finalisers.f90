module logged
  implicit none
  character(:), allocatable :: log
  type :: part
    character :: name = '-'
  contains
    final :: end_part, end_parts
  end type
  type, extends(part) :: whole
    type(part) :: inner
    type(part), allocatable :: extra
  contains
    final :: end_whole
  end type
  type :: counted
    integer :: copies = 0
  contains
    procedure :: count_copy
    generic :: assignment(=) => count_copy
  end type
  type :: box
    type(counted) :: one, two(2)
    type(counted), allocatable :: three
    real, allocatable :: data(:)
  end type
contains
  subroutine end_part(self)
    type(part), intent(inout) :: self
    log = log//self%name
  end subroutine
  subroutine end_parts(self)
    type(part), intent(inout) :: self(:)
    log = log//'['//achar(48 + size(self))//']'
  end subroutine
  impure elemental subroutine end_whole(self)
    type(whole), intent(inout) :: self
    log = log//'W'
  end subroutine
  elemental subroutine count_copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end subroutine
  function named(name)
    character, intent(in) :: name
    type(part) :: named
    named%name = name
  end function
  subroutine look(given)
    class(part), intent(in) :: given
    log = log//'?'
  end subroutine
  subroutine fresh(given)
    class(part), intent(out) :: given
  end subroutine
  subroutine scoped(early)
    logical, intent(in) :: early
    type(part) :: few(3)
    few%name = 'f'
    if (early) return
    log = log//'.'
  end subroutine
  subroutine expect(wanted, code)
    character(*), intent(in) :: wanted
    integer, intent(in) :: code
    if (log /= wanted) print *, log
    if (log /= wanted) error stop code
    log = ''
  end subroutine
end module

program finalisers
  use logged
  implicit none
  class(part), allocatable :: any_part
  type(part), allocatable :: maybe
  type(part) :: kept
  type(box) :: a, b
  integer :: i

  log = ''
  call scoped(.true.)
  call scoped(.false.)
  call expect('[3].[3]', 1)
  allocate (whole :: any_part)
  select type (any_part)
  type is (whole)
    any_part%name = 'p'
    any_part%inner%name = 'i'
  end select
  call fresh(any_part)
  call expect('Wip', 2)
  deallocate (any_part)
  call expect('W--', 3)
  kept%name = 'k'
  kept = named('n')
  call expect('kn', 4)
  maybe = kept
  call expect('', 5)
  maybe%name = 'm'
  maybe = kept
  call expect('m', 6)
  call look(named('a'))
  call expect('?a', 7)

  outer: do i = 1, 4
    block
      type(part) :: local
      local%name = achar(48 + i)
      if (i == 1) cycle
      if (i == 3) go to 10
      log = log//'.'
    end block
    log = log//','
  end do outer
10 call expect('1.2,3', 8)

  allocate (a%three)
  a%data = [1, 2]
  b = a
  a = b
  if (any([a%one%copies, a%two%copies, a%three%copies] /= 2) .or. any(a%data /= [1, 2])) error stop 9
  print '(a)', 'ok'
end program
