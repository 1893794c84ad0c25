! Arithmetic on variables that nothing changes still raises flags, and obeys the rounding mode.
use ieee_arithmetic
real :: zero = 0, one = 1, three = 3, x, down, up
logical :: raised
x = one / zero
call ieee_get_flag(ieee_divide_by_zero, raised)
if (.not. raised) stop 1
call ieee_set_rounding_mode(ieee_down)
down = one / three
call ieee_set_rounding_mode(ieee_up)
up = one / three
call ieee_set_rounding_mode(ieee_nearest)
if (down >= up) stop 2
call ieee_set_flag(ieee_all, .false.)
print '(a)', 'ok'
end
