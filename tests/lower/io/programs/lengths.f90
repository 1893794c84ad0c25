! Lengths of strings that only a descriptor tells, and what old programs mix.
module operators
  implicit none
  interface operator(.andalso.)
    module procedure joined
  end interface
contains
  integer function joined(left, right)
    integer, intent(in) :: left, right
    joined = 10 * left + right
  end function
end module

program lengths
  use iso_c_binding
  use operators
  implicit none
  type bag
    real, allocatable :: items(:)
  end type
  type(bag) :: bags(20000)
  character(7), allocatable :: words(:)
  character(6), target :: text = c_char_'abcdef'
  integer :: number, only_here = 2
  logical :: truth = 1
  call fill(words)
  print *, len(words), words, allocated(bags(20000)%items)
  call view(c_loc(text), 4)
  number = truth
  truth = number - 1
  print *, number, truth, number .andalso. only_here
contains
  subroutine fill(strings)
    character(*), allocatable, intent(out) :: strings(:)
    allocate (strings(2))
    strings = ['one', 'two']
  end subroutine

  subroutine view(address, n)
    type(c_ptr) :: address
    integer :: n
    character(n), pointer :: start
    start => null()
    call c_f_pointer(address, start)
    print *, len(start), start
  end subroutine
end program
