module settings
  implicit none
  type place
    real(8) :: at(0:1) = [0.5d0, 1d30]
  end type
  type point
    integer(2) :: tag = 1
    type(place) :: where
    character(3) :: label = 'p'
    logical(1) :: seen = .false.
  end type
  integer :: steps = 3, grid(-1:1, 2) = 0
  real :: tolerance = 1e-6
  type(point) :: points(2)
  namelist /run/ steps, grid
  namelist /run/ tolerance, points
end module

program namelists
  use settings, only: run, steps, grid, points, renamed => tolerance
  implicit none
  integer :: i, status, many(14)
  integer(8) :: wide
  complex :: z(3)
  logical :: t, f(3)
  real(8), allocatable :: values(:)
  real, pointer :: every_other(:)
  real, target :: all(6)
  character(6) :: word, words(3)
  character(:), allocatable :: title
  character(60) :: lines(12), line
  namelist /mixed/ many, wide, z, t, f, values, every_other, word, words, title
  namelist /small/ i, word

  many = [(i / 3, i = 1, 7), (i, i = 1, 7)]
  wide = -huge(wide)
  z = [(1.0, 2.0), (1.0, 2.0), (-1e20, 0.0)]
  t = .true.
  f = [.true., .true., .false.]
  allocate (values(0:2), source=[1d0, 1d0, -2.5d-10])
  all = [1, 2, 3, 4, 5, 6]
  every_other => all(2:4)
  word = 'it"s'
  words = ['a', 'a', 'b']
  title = 'A title'
  i = 9
  write (*, run)
  write (*, nml=mixed)
  write (*, nml=small, delim='apostrophe')
  write (*, nml=small, delim='none')
  write (*, nml=run, decimal='comma')

  open (10, file='input.nml')
  write (10, '(a)') 'Text before a group is skipped.', '&runner steps = 99 /', '! &run steps = 98 /', &
    ' &RUN Steps = 7, ! a comment with / in it', '  grid(:, 2) = 1, , 3  grid(1:-1:-2,1) = 2*8', &
    '  points(2) = 5, 1.5, 2.5, "a!", T', '  points(1)%where%at(1) = 4d0 points%label(2:3) = "xy", ''z''''''', &
    '  tolerance =', ' 0.25 / the rest is skipped', &
    '$mixed many = 3*, 2*-1 many(12) = 1 2 3, z(2) = (3,', ' 4) t = F f(2:) = .false. .true.', &
    ' values(1:) = 7 8 every_other = 3*0 word = "two', 'row" words(2)(2:3) = "qq" title = "longer than it"', &
    ' t = , wide = 5 $end', '&small i = 4 &end', '&small j = 1 /'
  rewind (10)
  read (10, run)
  write (*, run)
  read (10, nml=mixed)
  write (*, mixed)
  print *, all
  call inner()
  read (10, small, iostat=status)
  print *, status > 0
  rewind (10)
  read (10, small)
  print *, i
  close (10)

  open (10, file='saved.nml')
  write (10, mixed)
  open (11, file='bare.nml', delim='none')
  write (11, small)
  rewind (10)
  many = 0
  word = ''
  read (10, mixed)
  print *, many, word
  read (10, run, end=1)
  print *, 'not reached'
1 close (10)

  lines = ''
  write (lines, small)
  print '(a)', (trim(lines(i)), i = 1, 5)
  read (lines, small)
  print *, i
  write (line, small)
  print '(a)', trim(line)
  line = '&run steps = 1.5 /'
  read (line, run, iostat=status)
  print *, status > 0
  line = '&run grid(2, 1) = 1 /'
  read (line, run, iostat=status)
  print *, status > 0
  line = '&run steps = 1, 2 /'
  read (line, run, iostat=status)
  print *, status /= 0
  line = '&run tolerance = 1,5; steps = 2 /'
  read (line, run, decimal='comma')
  print *, renamed, steps
  call automatic(2, all(5:))
contains
  subroutine inner()
    read (10, small)
    print *, i
  end subroutine

  subroutine automatic(n, given)
    integer :: n
    real :: given(3:)
    character(n) :: codes(n)
    namelist /local/ n, given, codes
    line = '&local given(4) = -1, codes = "abc" "d" /'
    read (line, local)
    write (*, local)
  end subroutine
end program
