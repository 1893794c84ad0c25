module m
  use ieee_arithmetic
  implicit none
contains
  subroutine test(failed)
    integer :: failed, i
    real :: s
    real(8) :: x, nan, inf
    real(16) :: q
    type(ieee_class_type) :: classes(10)
    logical, parameter :: has_nans = ieee_selected_real_kind(6) == 4
    classes = [ieee_signaling_nan, ieee_quiet_nan, ieee_negative_inf, ieee_negative_normal, ieee_negative_denormal, &
      ieee_negative_zero, ieee_positive_zero, ieee_positive_denormal, ieee_positive_normal, ieee_positive_inf]
    s = 2.5
    x = 2.5
    q = 2.5
    EXPECT(all(ieee_class(ieee_value(s, classes)) == classes) .and. all(ieee_class(ieee_value(x, classes)) == classes))
    do i = 2, 10
      EXPECT(ieee_class(ieee_value(q, classes(i))) == classes(i) .and. classes(i) /= classes(i - 1))
    end do
    nan = ieee_value(x, ieee_quiet_nan)
    inf = ieee_value(x, ieee_positive_inf)
    EXPECT(nan /= nan .and. inf > huge(x) .and. ieee_unordered(s, nan) .and. .not. ieee_unordered(inf, s))
    EXPECT(ieee_logb(x) == 1 .and. ieee_logb(0 * x) == -inf .and. ieee_logb(-inf) == inf .and. ieee_is_nan(ieee_logb(nan)))
    EXPECT(ieee_logb(tiny(s) / (s + 1.5)) == -128 .and. ieee_scalb(x, 3) == 20)
    EXPECT(ieee_rem(x, 1d0) == 0.5 .and. ieee_rem(x + 1, 1.0) == -0.5 .and. ieee_rem(-2 * x, 3d0) == 1)
    EXPECT(ieee_is_negative(ieee_rem(-x, x)) .and. ieee_rem(x, inf) == x .and. ieee_is_nan(ieee_rem(x, 0 * x)))
    EXPECT(ieee_rint(x) == 2 .and. ieee_rint(s + 1) == 4 .and. ieee_is_negative(ieee_rint(-x / 10)))
    EXPECT(ieee_rint(x * 1d300) == x * 1d300 .and. ieee_rint(q) == 2)
    EXPECT(ieee_next_after(s, 3d0) == s + spacing(s) .and. ieee_next_after(x, -inf) == x - spacing(x))
    EXPECT(ieee_next_after(x, s) == x .and. ieee_is_nan(ieee_next_after(x, nan)))
    EXPECT(has_nans .and. ieee_support_nan(x) .and. ieee_support_inf() .and. ieee_support_rounding(ieee_nearest, x))
  end subroutine
end module
