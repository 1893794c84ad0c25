! For each line `TYPE|FORMAT|TEXT` of its input: reads the text, and writes the value with the format.
! After a `<`, it reads the text with the format instead, and writes the value's bits.
program fields
  implicit none
  character(200) :: line, spec, text
  character(6000) :: field
  integer :: status, bar, last
  integer(1) :: i1
  integer(4) :: i4
  integer(8) :: i8
  real(4) :: r4
  real(8) :: r8
  real(10) :: r10
  real(16) :: r16
  complex(4) :: c4
  complex(8) :: c8
  logical :: l
  character(5) :: s
  do
    read (*, '(a)', iostat=status) line
    if (status /= 0) exit
    bar = index(line, '|')
    last = index(line, '|', back=.true.)
    spec = line(bar + 1:last - 1)
    text = line(last + 1:)
    field = ''
    select case (line(:bar - 1))
    case ('i1')
      read (text, *) i1
      if (spec == '*') write (field, *, iostat=status) i1, '|'
      if (spec /= '*') write (field, spec, iostat=status) i1, '|'
    case ('i8')
      read (text, *) i8
      if (spec == '*') write (field, *, iostat=status) i8, '|'
      if (spec /= '*') write (field, spec, iostat=status) i8, '|'
    case ('r4')
      read (text, *) r4
      if (spec == '*') write (field, *, iostat=status) r4, '|'
      if (spec /= '*') write (field, spec, iostat=status) r4, '|'
    case ('r8')
      read (text, *) r8
      if (spec == '*') write (field, *, iostat=status) r8, '|'
      if (spec /= '*') write (field, spec, iostat=status) r8, '|'
    case ('r10')
      read (text, *) r10
      if (spec == '*') write (field, *, iostat=status) r10, '|'
      if (spec /= '*') write (field, spec, iostat=status) r10, '|'
    case ('r16')
      read (text, *) r16
      if (spec == '*') write (field, *, iostat=status) r16, '|'
      if (spec /= '*') write (field, spec, iostat=status) r16, '|'
    case ('c4')
      read (text, *) c4
      write (field, *, iostat=status) c4, '|'
    case ('c8')
      read (text, *) c8
      write (field, *, iostat=status) c8, '|'
    case ('<i4')
      read (text, spec, iostat=status) i4
      write (field, '(i0)') i4
    case ('<r4')
      read (text, spec, iostat=status) r4
      write (field, '(z0)') r4
    case ('<r8')
      read (text, spec, iostat=status) r8
      write (field, '(z0)') r8
    case ('<l')
      read (text, spec, iostat=status) l
      write (field, '(l1)') l
    case ('<s')
      read (text, spec, iostat=status) s
      field = s//'|'
    end select
    if (status /= 0) field = 'error'
    print '(a)', trim(field)
  end do
end program
