program input
  use iso_fortran_env
  implicit none
  type pair
    integer :: n
    real :: x
  end type
  integer :: i, n, status, got, v(6)
  real(8) :: x, y
  complex :: z
  logical :: p, q
  character(8) :: s, t
  character(40) :: text, lines(3)
  type(pair) :: pairs(2)

  v = -1
  text = '1, ,2*7 1*, 9 / 10'
  read (text, *) v
  print *, v
  v = -1
  text = ',3 4/ 5'
  read (text, *) v
  print *, v
  text = '1d2 -.5+1 ( 1.5 , -2 ) .true. f'
  read (text, *) x, y, z, p, q
  print *, x, y, z, p, q
  text = '"a ""b""", bare/cut'
  read (text, *) s, t
  print '(2(a, "|"))', s, t
  lines = [character(40) :: '3', '', '10 20' // achar(9) // '30 40']
  read (lines, *) n, (v(i), i = 1, n)
  print *, n, v(:n)
  text = '1,5; 2'
  read (text, *, decimal='comma') x, n
  print *, x, n
  text = '1 1.5 2 2.5'
  read (text, *) pairs
  print *, pairs
  text = '7 8 9'
  read (text, *) v(5:1:-2)
  print *, v

  text = ' 12345 1.5e1 ff  T abcdefghij'
  read (text, '(i3, f3.1, e6.0, z3, l3, 1x, a10)') n, x, y, i, p, s
  print *, n, x, y, i, p, s
  text = '1 2 1 2'
  read (text, '(i4, bz, i4, t1, 1p, bn, f3.0)') n, i, x
  print *, n, i, x
  lines = [character(40) :: ' 1 2', ' 3 4', ' 5 6']
  read (lines, '(2i2)') v
  print *, v

  text = '1 x'
  read (text, *, iostat=status) n, i
  print *, n, status > 0
  read (text, '(1x)', iostat=status) n
  print *, status > 0
  text = '3000000000'
  read (text, *, iostat=status) n
  print *, status > 0
  text = '1'
  read (text, *, iostat=status) n, i
  print *, status == iostat_end, is_iostat_end(status), is_iostat_eor(status)
  read (text, *, end=10, err=20) n, i
  error stop 1
10 text = '1.5'
  if (n == 1) read (text, *, end=30, err=20) n
30 error stop 2
20 text = 'unchanged'
  read (text, '(a)', iostat=status, iomsg=text) s
  print *, status, trim(text)
  write (s, '(i9)', iostat=status) 1
  print *, status /= 0
  text = '   .   +  e5  -. .d1'
  z = (1, 1)
  read (text, '(5f4.1)') x, y, z, pairs(1)%x
  print *, abs([x, y]), abs(z), pairs(1)%x

  read '(2i10)', n, i
  print *, n, i
  read *, n, x
  read (*, *)
  read (input_unit, '(a)') s
  print *, n, x, s
  do
    read (*, '(a)', advance='no', size=got, iostat=status) s
    if (is_iostat_end(status)) exit
    print *, s, got, status
  end do
end program
