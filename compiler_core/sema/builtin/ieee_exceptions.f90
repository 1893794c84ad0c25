module ieee_exceptions
  implicit none
  type ieee_flag_type
    integer(1), private :: which
  end type
  type ieee_modes_type
    integer, private :: state(2)
  end type
  type ieee_status_type
    integer, private :: state(8)
  end type
  type(ieee_flag_type), parameter :: &
    ieee_invalid = ieee_flag_type(1), ieee_denorm = ieee_flag_type(2), &
    ieee_divide_by_zero = ieee_flag_type(4), ieee_overflow = ieee_flag_type(8), &
    ieee_underflow = ieee_flag_type(16), ieee_inexact = ieee_flag_type(32)
  type(ieee_flag_type), parameter :: ieee_usual(3) = [ieee_overflow, ieee_divide_by_zero, ieee_invalid]
  type(ieee_flag_type), parameter :: ieee_all(5) = [ieee_usual, ieee_underflow, ieee_inexact]
  intrinsic :: ieee_get_flag, ieee_get_halting_mode, ieee_get_modes, ieee_get_status, ieee_support_flag
  intrinsic :: ieee_set_flag, ieee_set_halting_mode, ieee_set_modes, ieee_set_status, ieee_support_halting
end module ieee_exceptions
