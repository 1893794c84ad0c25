! A pointer or an allocatable keeps a length that is declared but not constant.
module lengths
  implicit none
  integer :: n = 5
contains
  subroutine own
    character(n), allocatable :: s, list(:), moved
    character(n), pointer :: p
    n = 3
    if (len(s) /= 5) error stop 1
    s = 'ab'
    if (len(s) /= 5 .or. s /= 'ab') error stop 2
    deallocate (s)
    allocate (s)
    s = 'abcdefg'
    if (len(s) /= 5 .or. s /= 'abcde') error stop 3
    call move_alloc(s, moved)
    call assumed(s)
    if (len(s) /= 5 .or. s /= 'x' .or. moved /= 'abcde') error stop 4
    list = ['a', 'b']
    if (len(list) /= 5 .or. any(list /= ['a', 'b'])) error stop 5
    p => null()
    nullify (p)
    allocate (p)
    if (len(p) /= 5) error stop 6
    s = made(4)
    if (len(made(4)) /= 4 .or. s /= 'abcd') error stop 7
  end subroutine
  subroutine assumed(s)
    character(*), allocatable, intent(out) :: s
    s = 'x'
  end subroutine
  function made(length)
    integer, intent(in) :: length
    character(length), allocatable :: made
    made = 'abcdefg'
  end function
end module

use lengths
call own
print '(a)', 'ok'
end
