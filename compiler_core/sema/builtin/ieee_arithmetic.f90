module ieee_arithmetic
  use ieee_exceptions
  implicit none
  type ieee_class_type
    integer(1), private :: which
  end type
  type ieee_round_type
    integer(1), private :: which
  end type
  type(ieee_class_type), parameter :: &
    ieee_signaling_nan = ieee_class_type(1), ieee_quiet_nan = ieee_class_type(2), &
    ieee_negative_inf = ieee_class_type(3), ieee_negative_normal = ieee_class_type(4), &
    ieee_negative_subnormal = ieee_class_type(5), ieee_negative_zero = ieee_class_type(6), &
    ieee_positive_zero = ieee_class_type(7), ieee_positive_subnormal = ieee_class_type(8), &
    ieee_positive_normal = ieee_class_type(9), ieee_positive_inf = ieee_class_type(10), &
    ieee_other_value = ieee_class_type(11), &
    ieee_negative_denormal = ieee_negative_subnormal, ieee_positive_denormal = ieee_positive_subnormal
  type(ieee_round_type), parameter :: &
    ieee_to_zero = ieee_round_type(0), ieee_nearest = ieee_round_type(1), ieee_up = ieee_round_type(2), &
    ieee_down = ieee_round_type(3), ieee_away = ieee_round_type(4), ieee_other = ieee_round_type(5)
  intrinsic :: ieee_class, ieee_copy_sign, ieee_fma, ieee_int, ieee_logb, ieee_real, ieee_rem, ieee_rint
  intrinsic :: ieee_scalb, ieee_selected_real_kind, ieee_signbit, ieee_unordered, ieee_value
  intrinsic :: ieee_is_finite, ieee_is_nan, ieee_is_negative, ieee_is_normal
  intrinsic :: ieee_max, ieee_max_mag, ieee_max_num, ieee_max_num_mag
  intrinsic :: ieee_min, ieee_min_mag, ieee_min_num, ieee_min_num_mag
  intrinsic :: ieee_next_after, ieee_next_down, ieee_next_up
  intrinsic :: ieee_quiet_eq, ieee_quiet_ge, ieee_quiet_gt, ieee_quiet_le, ieee_quiet_lt, ieee_quiet_ne
  intrinsic :: ieee_signaling_eq, ieee_signaling_ge, ieee_signaling_gt
  intrinsic :: ieee_signaling_le, ieee_signaling_lt, ieee_signaling_ne
  intrinsic :: ieee_get_rounding_mode, ieee_get_underflow_mode, ieee_set_rounding_mode, ieee_set_underflow_mode
  intrinsic :: ieee_support_datatype, ieee_support_denormal, ieee_support_divide, ieee_support_inf
  intrinsic :: ieee_support_io, ieee_support_nan, ieee_support_rounding, ieee_support_sqrt
  intrinsic :: ieee_support_standard, ieee_support_subnormal, ieee_support_underflow_control
  interface operator(==)
    module procedure same_class, same_rounding
  end interface
  interface operator(/=)
    module procedure other_class, other_rounding
  end interface
  private :: same_class, same_rounding, other_class, other_rounding
contains
  elemental logical function same_class(left, right)
    type(ieee_class_type), intent(in) :: left, right
    same_class = left%which == right%which
  end function
  elemental logical function same_rounding(left, right)
    type(ieee_round_type), intent(in) :: left, right
    same_rounding = left%which == right%which
  end function
  elemental logical function other_class(left, right)
    type(ieee_class_type), intent(in) :: left, right
    other_class = left%which /= right%which
  end function
  elemental logical function other_rounding(left, right)
    type(ieee_round_type), intent(in) :: left, right
    other_rounding = left%which /= right%which
  end function
end module ieee_arithmetic
