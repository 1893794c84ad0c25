module shapes
  implicit none
  type point
    integer(2) :: id
    real(8) :: at(2)
    character(3) :: tag
  end type
  type, extends(point) :: lamp
    logical :: lit
  end type
contains
  subroutine show(a, names)
    real, intent(in) :: a(:, :)
    character(*), intent(in) :: names(:)
    print '(*(f5.1))', a
    print '(*(a, :, ","))', names
  end subroutine

  function spelt(n) result(text)
    integer, intent(in) :: n
    character(6) :: text
    write (text, '(i6.3)') n
  end function
end module

program output
  use shapes
  implicit none
  integer :: i, j, v(6) = [1, 2, 3, 4, 5, 6], none(0)
  real :: a(3, 2)
  complex :: z(2) = [(1.0, -2.0), (0.5, 1e10)]
  character(4) :: names(3) = ['one ', 'two ', 'tree']
  character(8) :: lines(4), pieces(2)
  character(:), allocatable :: spec
  type(lamp) :: lamps(2)
5 format('early ', i0)

  print *
  print *, 1_1, -2_2, 3, huge(1_8), huge(1_16), .true., .false._1
  print *, 1.0, -0.001, 1d0, 1d100, 1.0_10 / 3, 1.0_16 / 3
  print *, z, (1d0, 2d0), (1.0_10, 2.0_10), (1.0_16, 2.0_16)
  print *, 'a', 'b', 1, 'c', '', 'd', none
  write (*, *, delim='quote', decimal='comma') 'say "x"', 1.5, (1.0, 2.0)

  print 5, 1
  write (6, 10) 'x', v
10 format(a, ':', 2(i2, ';'), 'é', 4hit's)
  print '(a, (i2, 2(i3)))', 'reversion', v, v(:2)
  print '(i1, /, i1, 2/, i1, :, "never")', 1, 2, 3
  print '("only text", i3, "not this")'
  print '(t10, "ten", t1, "one", tr2, "+", tl3, "-", 20x)'
  print '(sp, i3, ss, i3, sp, f5.1, s, f5.1)', 1, 2, 3.0, 4.0
  print '(1p, e12.3, f9.2, 0p, e12.3, f9.2)', 12.5, 12.5, 12.5, 12.5
  print '(2(f4.1, 1x, es9.2))', z
  print '(l1, l3, a2, a6, g0, g4.1, 1x, g0)', .true., .false., 'abcd', 'abcd', 'x', .true., 12
  print '( b8.8, o4, z9, Z 0 )', 5_1, 8, 1.0, -1_2
  print '(''it''''s'', " ""so""")'

  write (*, '(a)', advance='no') 'no'
  write (*, '(t3, i0, 2x)', advance='NO') 1
  write (*, '(a, $)') 'dollar'
  spec = 'yes'
  write (*, '(a)', advance=spec) '.'

  a = reshape([(real(i), i = 1, 6)], [3, 2])
  print '(3f4.0)', ((a(i, j), i = 3, 1, -1), j = 1, 2)
  print *, i, j
  print '(*(i2))', (i, v(i:i + 1), i = 1, 5, 2), (i, i = 1, 0)
  print '(*(i3))', v(::2), v([6, 1]), v * v, sum(v), maxloc(v)
  print '(*(f4.1))', a(2, :), a(:, 2), z%re, transpose(a)
  call show(a, names)
  call show(a(::2, :), names(3:1:-1))
  print '(3a)', adjustr(names), names(:)(2:3), trim(names(1)) // '!'

  lamps(1) = lamp(1, [1d0, 2d0], 'abc', .true.)
  lamps(2) = lamp(2, [3d0, 4d0], 'def', .false.)
  print '(i2, 2f4.1, a4, l2)', lamps
  print *, point(7, [0d0, 1d0], 'new'), lamps%id

  spec = '(' // spelt(2) // 'i3) ignored'
  print spec, 1, 2, 3
  pieces = ['(a, 1x, ', 'a)      ']
  print pieces, 'inner', spelt(42)
  lines = 'old'
  write (lines, '(i2)') 1, 2
  write (lines(4)(3:6), '(a)') 'mid'
  print '(4(a, "|"))', lines
  write (lines(::2), '(a)') 'first', 'third'
  print '(4(a, "|"))', lines
end program
