! Routines that lowered code calls. They are lowered like the user's own, so they serve on every device.
module omp_lsp
  implicit none
  integer(1), parameter :: blank = 32
contains
  ! The two may overlap.
  subroutine copy_string(to, to_length, from, from_length)
    integer(1) :: to(*), from(*)
    integer(8), value :: to_length, from_length
    integer(8) :: i, length
    length = min(to_length, from_length)
    if (loc(to) <= loc(from)) then
      do i = 1, length
        to(i) = from(i)
      end do
    else
      do i = length, 1, -1
        to(i) = from(i)
      end do
    end if
    to(length + 1:to_length) = blank
  end subroutine

  ! Negative, zero or positive. The shorter string counts as padded with blanks.
  integer(8) function compare_strings(left, left_length, right, right_length) result(order)
    integer(1) :: left(*), right(*)
    integer(8), value :: left_length, right_length
    integer(8) :: i, l, r
    order = 0
    do i = 1, max(left_length, right_length)
      l = blank
      r = blank
      if (i <= left_length) l = left(i)
      if (i <= right_length) r = right(i)
      order = iand(l, 255_8) - iand(r, 255_8)
      if (order /= 0) return
    end do
  end function

  integer(8) function trimmed_length(string, length) result(last)
    integer(1) :: string(*)
    integer(8), value :: length
    do last = length, 1, -1
      if (string(last) /= blank) return
    end do
  end function

  integer(8) function leading_blanks(string, length) result(blanks)
    integer(1) :: string(*)
    integer(8), value :: length
    do blanks = 0, length - 1
      if (string(blanks + 1) /= blank) return
    end do
  end function

  integer(8) function find_substring(string, length, part, part_length, back) result(found)
    integer(1) :: string(*), part(*)
    integer(8), value :: length, part_length
    logical, value :: back
    integer(8) :: i
    found = 0
    do i = 1, length - part_length + 1
      if (all(string(i:i + part_length - 1) == part(:part_length))) then
        found = i
        if (.not. back) return
      end if
    end do
  end function

  integer(8) function find_character(string, length, set, set_length, back, in_set) result(found)
    integer(1) :: string(*), set(*)
    integer(8), value :: length, set_length
    logical, value :: back, in_set
    integer(8) :: i
    found = 0
    do i = 1, length
      if (any(set(:set_length) == string(i)) .eqv. in_set) then
        found = i
        if (.not. back) return
      end if
    end do
  end function

  ! Whether a string is this word of small letters, in any case.
  logical function spells(string, length, word, word_length)
    integer(1) :: string(*), word(*)
    integer(8), value :: length, word_length
    spells = trimmed_length(string, length) == word_length
    if (spells) spells = all(string(:word_length) == word(:word_length) &
      .or. (word(:word_length) >= iachar('a') .and. string(:word_length) == word(:word_length) - blank))
  end function

  integer(8) function next_separator(string, length, set, set_length, last, back) result(found)
    integer(1) :: string(*), set(*)
    integer(8), value :: length, set_length, last
    logical, value :: back
    do found = last + merge(-1, 1, back), merge(1_8, length, back), merge(-1, 1, back)
      if (any(set(:set_length) == string(found))) return
    end do
  end function

  complex(8) function complex_sqrt(z) result(root)
    complex(8), value :: z
    real(8) :: large, small
    large = sqrt(abs(z%re) / 2 + abs(z) / 2)
    small = 0
    if (large > 0) small = abs(z%im) / (2 * large)
    if (z%re >= 0) then
      root = cmplx(large, sign(small, z%im), 8)
    else
      root = cmplx(small, sign(large, z%im), 8)
    end if
  end function

  complex(8) function complex_exp(z)
    complex(8), value :: z
    complex_exp = cmplx(exp(z%re) * cos(z%im), exp(z%re) * sin(z%im), 8)
  end function

  complex(8) function complex_log(z)
    complex(8), value :: z
    complex_log = cmplx(log(abs(z)), atan2(z%im, z%re), 8)
  end function

  complex(8) function complex_sinh(z)
    complex(8), value :: z
    complex_sinh = cmplx(sinh(z%re) * cos(z%im), cosh(z%re) * sin(z%im), 8)
  end function

  complex(8) function complex_cosh(z)
    complex(8), value :: z
    complex_cosh = cmplx(cosh(z%re) * cos(z%im), sinh(z%re) * sin(z%im), 8)
  end function

  complex(8) function complex_tanh(z)
    complex(8), value :: z
    real(8) :: t, u
    t = tanh(z%re)
    u = tan(z%im)
    ! 1 - t**2 would cancel where t is near 1, so it is taken from cosh.
    complex_tanh = cmplx(t * (1 + u**2), u / cosh(z%re)**2, 8) / (1 + (t * u)**2)
  end function

  complex(8) function complex_sin(z)
    complex(8), value :: z
    complex_sin = cmplx(sin(z%re) * cosh(z%im), cos(z%re) * sinh(z%im), 8)
  end function

  complex(8) function complex_cos(z)
    complex(8), value :: z
    complex_cos = cmplx(cos(z%re) * cosh(z%im), -sin(z%re) * sinh(z%im), 8)
  end function

  complex(8) function complex_tan(z)
    complex(8), value :: z
    complex_tan = (0, -1) * complex_tanh((0, 1) * z)
  end function

  ! The inverses follow Kahan's "Branch cuts for complex elementary functions", so a zero's sign counts.
  complex(8) function complex_asin(z)
    complex(8), value :: z
    complex(8) :: s, t
    s = sqrt(cmplx(1 - z%re, -z%im, 8))
    t = sqrt(cmplx(1 + z%re, z%im, 8))
    complex_asin = cmplx(atan2(z%re, s%re * t%re - s%im * t%im), asinh(s%re * t%im - s%im * t%re), 8)
  end function

  complex(8) function complex_acos(z)
    complex(8), value :: z
    complex(8) :: s, t
    s = sqrt(cmplx(1 - z%re, -z%im, 8))
    t = sqrt(cmplx(1 + z%re, z%im, 8))
    complex_acos = cmplx(2 * atan2(s%re, t%re), asinh(t%re * s%im - t%im * s%re), 8)
  end function

  complex(8) function complex_acosh(z) result(w)
    complex(8), value :: z
    w = acos(z)
    w = cmplx(abs(w%im), sign(w%re, z%im), 8)
  end function

  complex(8) function complex_asinh(z) result(w)
    complex(8), value :: z
    w = asin(cmplx(z%im, z%re, 8))
    w = cmplx(w%im, w%re, 8)
  end function

  complex(8) function complex_atanh(z)
    complex(8), value :: z
    real(8) :: near, far, x
    near = hypot(1 - abs(z%re), z%im)
    far = hypot(1 + abs(z%re), z%im)
    ! The logarithm of a ratio near 1 would lose digits.
    if (far > 2 * near) then
      x = sign(log(far / near), z%re) / 2
    else
      x = atanh(2 * z%re / (1 + z%re**2 + z%im**2)) / 2
    end if
    complex_atanh = cmplx(x, atan2(2 * z%im, (1 - z%re) * (1 + z%re) - z%im**2) / 2, 8)
  end function

  complex(8) function complex_atan(z) result(w)
    complex(8), value :: z
    w = atanh(cmplx(z%im, z%re, 8))
    w = cmplx(w%im, w%re, 8)
  end function

  complex(8) function complex_power(z, exponent)
    complex(8), value :: z, exponent
    complex_power = merge(1, 0, exponent == 0)
    if (z /= 0) complex_power = complex_exp(exponent * complex_log(z))
  end function

  complex(8) function complex_whole_power(z, exponent) result(power)
    complex(8), value :: z
    integer(8), value :: exponent
    integer :: bit
    power = 1
    do bit = 0, 63 - leadz(abs(exponent))
      if (bit > 0) z = z * z
      if (btest(abs(exponent), bit)) power = power * z
    end do
    if (exponent < 0) power = 1 / power
  end function

  integer(8) function binary_exponent(x) result(e)
    real(8), value :: x
    integer(8) :: bits
    bits = transfer(abs(x), bits)
    e = shiftr(bits, 52) - 1022
    if (e == -1022) e = -1010 - leadz(bits)
    if (e == 1025) e = huge(0)
    if (x == 0) e = 0
  end function

  ! In three steps, since the power itself may be out of range.
  real(8) function scaled(x, by)
    real(8), value :: x
    integer(8), value :: by
    by = max(-2200_8, min(by, 2200_8))
    scaled = x * 2d0**(by / 3) * 2d0**(by / 3) * 2d0**(by - 2 * (by / 3))
  end function

  ! sin(x degrees + quarters * 90 degrees), exact at the multiples of 90.
  real(8) function degree_sine(x, quarters) result(sine)
    real(8), value :: x
    integer(8), value :: quarters
    real(8) :: turn, angle
    turn = mod(x, 360d0)
    angle = (turn - 90 * anint(turn / 90)) * (acos(-1d0) / 180)
    quarters = quarters + nint(turn / 90)
    sine = merge(cos(angle), sin(angle), btest(quarters, 0))
    if (btest(quarters, 1)) sine = 0 - sine
  end function

  real(8) function scaled_erfc(x) result(y)
    real(8), value :: x
    real(8) :: head
    integer :: k
    if (x > 25) then
      ! The asymptotic series, as erfc itself is about to underflow.
      y = 1
      do k = 8, 1, -1
        y = 1 - y * (k - 0.5d0) / x / x
      end do
      y = y / x / sqrt(acos(-1d0))
    else
      ! The square of the head is exact, so that exp does not magnify a rounding error.
      if (x < -27) x = -27
      head = aint(16 * x) / 16
      y = exp(head**2) * exp((x - head) * (x + head)) * erfc(x)
    end if
  end function

  ! The recurrence is stable upwards while the order is below x. Above, the ratios of neighbours come downwards.
  real(8) function bessel_jn_of(x, n) result(j)
    real(8), value :: x
    integer(8), value :: n
    real(8) :: before, next, ratio
    integer(8) :: k, stable
    stable = int(min(real(n, 8), abs(x)), 8)
    before = -bessel_j1(x)
    j = bessel_j0(x)
    do k = 0, stable - 1
      next = merge(2 * k / x * j, 0d0, k > 0) - before
      before = j
      j = next
    end do
    ratio = 0
    do k = merge(n + 20 + int(7 * sqrt(real(n)), 8), 0_8, n > stable), stable + 1, -1
      ratio = x / (2 * k - x * ratio)
      if (k <= n) j = j * ratio
    end do
  end function

  real(8) function bessel_yn_of(x, n) result(y)
    real(8), value :: x
    integer(8), value :: n
    real(8) :: before, next
    integer(8) :: k
    before = bessel_y0(x)
    y = merge(before, bessel_y1(x), n == 0)
    do k = 1, n - 1
      if (y < -huge(y)) return
      next = 2 * k / x * y - before
      before = y
      y = next
    end do
  end function
end module
