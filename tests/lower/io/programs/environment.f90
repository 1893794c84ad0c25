! IEEE flags and rounding, commands, and the older extensions.
program environment
  use ieee_arithmetic
  implicit none
  type(ieee_round_type) :: mode
  type(ieee_status_type) :: saved
  logical :: flags(3), flag
  real :: one, three, thirds(2), second
  integer :: status, failure
  character(20) :: text
  one = 1 + command_argument_count() / 9
  three = 3 * one
  call ieee_get_status(saved)
  thirds(1) = one / (one - 1)
  call ieee_get_flag(ieee_usual, flags)
  print *, flags
  call overflow()
  call ieee_get_flag(ieee_usual, flags)
  print *, flags
  call ieee_set_flag(ieee_usual, [.false., .true., .true.])
  call ieee_get_flag(ieee_usual, flags)
  print *, flags
  call ieee_get_rounding_mode(mode)
  print *, mode == ieee_nearest, ieee_support_rounding(ieee_up), ieee_support_flag(ieee_invalid, one)
  thirds(1) = one / three
  call ieee_set_rounding_mode(ieee_down)
  thirds(2) = one / three
  print '(2z9, f4.0)', thirds, ieee_rint(2.9 * one)
  call ieee_set_status(saved)
  call ieee_set_halting_mode(ieee_all, .false.)
  call ieee_get_rounding_mode(mode)
  call ieee_get_flag(ieee_usual, flags)
  call ieee_get_halting_mode(ieee_invalid, flag)
  print *, mode /= ieee_down, flags, flag

  call execute_command_line('echo from a shell > said; exit 3', exitstat=status, cmdstat=failure)
  print *, status, failure
  call execute_command_line('./not-there 2> /dev/null', cmdstat=failure, cmdmsg=text)
  print *, failure, text
  call system('exit 2', status)
  print *, status, getpid() > 0, time() > 0, second() >= 0
  call get_environment_variable('PATH ', status=status, trim_name=.false.)
  print *, status >= 0
  print *, irand()
  call srand(7)
  print *, irand(), rand(), rand(1), irand(9)
contains
  subroutine overflow()
    use ieee_arithmetic
    call ieee_get_flag(ieee_divide_by_zero, flag)
    print *, flag
    thirds(1) = huge(one) * three
    call ieee_set_rounding_mode(ieee_up)
  end subroutine
end program
