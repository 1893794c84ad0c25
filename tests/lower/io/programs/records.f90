! Direct access, the order of bytes, asynchronous transfers and directed rounding.
program records
  implicit none
  type pair
    integer(2) :: small
    complex :: z
  end type
  integer :: i, length, next, status, id, numbers(3)
  real(8) :: x(4)
  real :: bounds(4)
  type(pair) :: two(2)
  logical :: pending
  character(14) :: text, answers(5)
  x = [1, 2, 3, 4] / 3d0
  two = [pair(1, (2, 3)), pair(4, (5, 6))]
  inquire (iolength=length) x(::2), (numbers(i), i = 1, 2), text(:3), two
  print *, length

  open (10, file='direct.bin', access='direct', recl=20)
  inquire (10, nextrec=next, recl=length, form=answers(1), position=answers(2), direct=answers(3))
  print *, next, length, answers(:3)
  write (10, rec=3) x(:2), 7
  write (10, rec=1) 'short'
  read (10, rec=3) x(4:3:-1), i
  inquire (10, nextrec=next)
  print *, x, i, next
  read (10, rec=9, iostat=status) i
  print *, status > 0
  read (10, iostat=status) i
  print *, status > 0
  backspace (10, iostat=status)
  print *, status > 0
  close (10)
  open (10, status='scratch', access='direct', recl=20)
  write (10, rec=2, iostat=status) x
  print *, status > 0
  close (10)
  open (10, file='never', access='direct', iostat=status)
  print *, status > 0

  open (10, file='direct.txt', access='direct', form='formatted', recl=6)
  write (10, '(i3)', rec=1) 1, 2, 3
  write (10, '(a, t6, a)', rec=2) 'ab', 'c'
  read (10, '(i3, /, /, i3)', rec=1) numbers(:2)
  read (10, '(a6)', rec=2) text
  inquire (10, nextrec=next)
  print *, numbers(:2), text, next
  close (10)

  open (10, file='big.bin', form='unformatted', convert='big_endian')
  write (10) 1, x(1), two, 'abc', .true.
  write (10) [1_2, 2_2]
  backspace (10)
  backspace (10)
  read (10) i, x(2), two(2:1:-1), text(:3), pending
  inquire (10, convert=answers(1))
  print *, i, x(2), two, text, pending, answers(1)
  close (10)

  open (10, file='later.txt', asynchronous='yes', encoding='utf-8')
  write (10, *, asynchronous='yes', id=id) numbers(:2)
  wait (10, id=id)
  inquire (10, id=id, pending=pending, asynchronous=answers(1), encoding=answers(2))
  print *, pending, answers(:2)
  close (10)

  text = 'abcdefgh'
  read (text, '(a4, a3)') numbers(:2)
  print '(a, a6, a2)', numbers(:2), numbers(1)

  text = '0.1 -0.1'
  read (text, '(ru, 2f4.0, t1, rd, 2f4.0)') bounds
  read (text, '(rz, 2f4.0, t1, rn, 2f4.0)') x
  print '(4z9, /, 4z17)', bounds, x
end program
