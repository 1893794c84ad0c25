program files
  implicit none
  integer :: u, w, i, n, status, v(4), at
  integer(8) :: bytes
  real(8) :: x(3)
  logical :: there, is_open
  character(12) :: line, access, form, action
  character(80) :: message

  open (newunit=u, file='absent.txt', status='old', iostat=status, iomsg=message)
  inquire (file='absent.txt', exist=there, opened=is_open, number=n)
  print *, status > 0, index(message, 'absent.txt') > 0, there, is_open, n

  line = 'lines.txt'
  open (newunit=u, file=line, status='replace')
  write (u, '(i0)') (i, i = 1, 4)
  flush (u)
  inquire (unit=u, opened=is_open, name=line, access=access, form=form, action=action, size=bytes)
  print *, u < -1, is_open, line, access, form, action, bytes
  inquire (file='./lines.txt', number=n)
  open (11, file='lines.txt', status='new', iostat=status)
  print *, n == u, status > 0
  rewind u
  read (u, *) v(:2)
  backspace (u)
  read (u, *) v(3)
  write (u, '(a)', advance='no') 'last'
  close (u)
  print *, v(:3)

  open (10, file='lines.txt', position='append', action='write')
  write (10, *) 'more'
  open (10, file='lines.txt', access='append')
  write (10, *) 'opened twice'
  read (10, *, iostat=status) n
  print *, status > 0
  close (10)
  open (10, file='lines.txt')
  do
    read (10, '(a)', end=1) line
    print '(a)', line
  end do
1 backspace 10
  write (10, '(a)') 'after the end'
  close (10)

  open (12, status='scratch', decimal='comma')
  write (12, '(f4.1)') 1.5, 2.5
  rewind (12)
  read (12, '(a)') line
  endfile (12)
  rewind (12)
  read (12, *) x(1)
  read (12, *, iostat=status) x(2)
  print *, line, x(1), status
  close (12)

  open (newunit=u, file='records.bin', form='unformatted')
  write (u) 3, [1d0, 2d0, 3d0]
  write (u)
  write (u) 'abc', .true.
  rewind (u)
  read (u) n, x(n:1:-1)
  read (u)
  read (u) line(:3)
  backspace (u)
  read (u, iostat=status) x(1:2)
  print *, n, x(3), line(:3), status > 0
  write (u, *, iostat=status) 1
  print *, status > 0

  open (newunit=w, file='stream.bin', access='stream')
  write (w) [(i, i = 1, 4)]
  write (w, pos=5) 20
  inquire (w, pos=at, size=bytes)
  read (w) n
  read (w, pos=1) v(:2), v(3:)
  read (w, iostat=status) i
  print *, at, bytes, n, v, status

  open (13, file='stream.txt', access='stream', form='formatted')
  write (13, '(a)') 'first'
  inquire (13, pos=at)
  write (13, '(a)') 'second'
  read (13, '(a)', pos=at) line
  print *, at, line

  open (14, file='gone.txt')
  close (14, status='delete')
  call flush(14)
  endfile 16
  rewind 16
  read (16, iostat=status) i
  line = '(i3, 2l)'
  print line, status, .true., .false.
  write (15, *) 'never opened, never closed'
  write (15, '(a)', advance='no') 'nor ended'
  call flush(15)
end program
