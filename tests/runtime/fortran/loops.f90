! Loops of output, long enough to be queued and carried out together.
program loops
  implicit none
  integer, parameter :: n = 700
  real(8) :: x(n), back
  real :: y(n)
  character(6) :: word
  integer :: i, j, status, first, second

  x = [((i - 300) * 1.7d0**(mod(i, 40) - 20), i = 1, n)]
  y = real(x)
  do i = 1, n
    print *, i, x(i), y(i), 'a', 'b', i > 9, cmplx(i, 1)
  end do
  do i = 1, n
    write (*, '(i2, " =", f9.3, 2x, es12.4, /, a, 1p, e12.3, 3x)') i, x(i), y(i), 'next', x(i)
  end do
  do i = 1, n
    write (*, '(i5)', advance='no') i
    write (*, '(2g14.5)') x(i), y(i), x(i)
  end do
  do i = 1, n
    write (*, '(i4, 1x)', advance='no') i
  end do
  print *
  do i = 1, n
    print '(t8, i4, t1, a)', i, repeat('*', mod(i, 5))
  end do
  do i = 1, n
    print '(i4, sp, f8.1, dc, f8.1)', i, 0.5 * i, 0.25
    if (mod(i, 50) == 0) print *
  end do
  do i = 1, n
    write (word, '(i6)') i
    write (*, '(a, 1x, a)', iostat=status) word, ''
  end do
  print '(3f14.3, 1x, "|")', (x(i), i = 1, n)
  print '(2(i4, e14.5))', (i, x(i), i = 1, n)
  print '("head", 1p, e12.3, 0p, (2x, f14.2, :, ",", 1p, e12.3, 0p, 3x))', x
  print '(2f14.3, /, e12.3)', x
  print '(7i6.3)', [(i, i = 1, n)]
  print '(1p, 4e14.5)', y, x
  print *, (y(i), i = 1, n)

  open (newunit=first, status='scratch', form='unformatted')
  open (newunit=second, status='scratch', access='stream')
  do i = 1, n
    write (first) i, x(i)
    write (first) 'ab'
  end do
  do i = 1, n
    write (second) x(i), int(i, 2)
  end do
  rewind (first)
  do i = 1, n
    read (first) j, back
    read (first) word(:2)
    if (j /= i .or. back /= x(i) .or. word(:2) /= 'ab') error stop 1
    read (second, pos=10 * i - 9) back
    if (back /= x(i)) error stop 2
  end do
end program
