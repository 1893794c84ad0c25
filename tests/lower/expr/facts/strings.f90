module m
  implicit none
  type person
    character(6) :: name = 'nobody'
    character(:), allocatable :: note
  end type
contains
  function shout(text) result(loud)
    character(*), intent(in) :: text
    character(len(text) + 1) :: loud
    integer :: i
    loud = text // '!'
    do i = 1, len(text)
      if (lge(text(i:i), 'a') .and. text(i:i) <= 'z') loud(i:i) = achar(iachar(text(i:i)) - 32)
    end do
  end function

  function joined(words) result(line)
    character(*), intent(in) :: words(:)
    character(:), allocatable :: line
    integer :: i
    line = ''
    do i = 1, size(words)
      line = line // trim(words(i)) // '-'
    end do
  end function

  subroutine fill(list, n, marker)
    integer, intent(in) :: n
    character(*), intent(out) :: list(n)
    character(*), intent(in), optional :: marker
    list = 'x'
    if (present(marker)) list(n) = marker
  end subroutine

  subroutine overwrite(from, to)
    character(*) :: from, to
    to = ''
    to(2:) = from
  end subroutine

  character(3) function initials(name)
    character(6), intent(in) :: name
    initials = name
  end function

  subroutine test(failed)
    integer :: failed, n
    character(8) :: s
    character(3) :: words(3)
    character(:), allocatable :: grown, list(:)
    type(person) :: p
    n = 3
    s = 'abc'
    EXPECT(s == 'abc' .and. len(s) == 8 .and. len_trim(s) == 3)
    EXPECT(s < 'abd' .and. s > 'ab' .and. s /= 'abcd')
    s(2:) = s(:n)
    EXPECT(s == 'aabc')
    s(:n) = s(2:)
    EXPECT(s == 'abcc')
    s = 'much too long'
    EXPECT(s == 'much too')
    EXPECT(index(s, 'o') == 7 .and. index(s, 'o', back=.true.) == 8 .and. index(s, 'x') == 0)
    EXPECT(scan(s, 'tc') == 3 .and. verify(s, 'mu') == 3 .and. verify(s, 'o', .true.) == 6)
    s = '  ab'
    EXPECT(adjustl(s) == 'ab' .and. adjustr(s) == '      ab')
    EXPECT(repeat(s(3:4), n) == 'ababab' .and. len(s(5:n)) == 0)
    EXPECT(shout(trim(adjustl(s))) == 'AB!' .and. len(shout(s(:n))) == 4)
    call overwrite(trim(s), s)
    EXPECT(s == '   ab')
    words = ['one', 'two', 'x  ']
    EXPECT(joined(words) == 'one-two-x-' .and. joined(words(3:1:-2)) == 'x-one-')
    EXPECT(all(len_trim(words) == [3, 3, 1]) .and. count(words(:)(1:1) == 't') == 1)
    words(2:) = words(:2)
    EXPECT(all(words == ['one', 'one', 'two']))
    words = words(1)(2:)
    EXPECT(all(words == 'ne'))
    call fill(words, 2, 'yz')
    EXPECT(joined(words) == 'x-yz-ne-')
    call fill(words, n)
    EXPECT(joined(words) == 'x-x-x-')
    grown = 'hello'
    grown = grown(2:) // grown
    EXPECT(grown == 'ellohello' .and. len(grown) == 9)
    allocate(character(n + 1) :: list(2))
    list(:) = 'abcdef'
    list(2)(2:2) = '*'
    EXPECT(len(list) == 4 .and. joined(list) == 'abcd-a*cd-')
    p%note = p%name // '?'
    EXPECT(p%note == 'nobody?' .and. initials(p%name) == 'nob')
    EXPECT(merge('yes', 'no ', n > 5) == 'no' .and. ichar(char(200)) == 200)
    select case (words(1))
    case ('a':'m')
      EXPECT(.false.)
    case ('x', 'y')
      n = 0
    end select
    EXPECT(n == 0)
  end subroutine
end module
