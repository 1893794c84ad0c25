module m
  use ieee_arithmetic
  implicit none
contains
  logical function near(x, y)
    real(8), intent(in) :: x, y
    near = abs(x - y) <= 1d-13 * abs(y)
  end function

  logical function close_to(x, y)
    complex(8), intent(in) :: x, y
    close_to = abs(x - y) <= 1d-13 * abs(y)
  end function

  subroutine test(failed)
    integer :: failed, i, k
    integer(1) :: small
    integer(16) :: vast
    logical(1) :: flag
    real :: s
    real(8) :: x
    real(16) :: q
    complex(8) :: z, pair(2)
    i = -7
    k = 2
    EXPECT(i / k == -3 .and. mod(i, k) == -1 .and. modulo(i, k) == 1 .and. modulo(-i, -k) == -1)
    EXPECT(k**10 == 1024 .and. k**i == 0 .and. (-1)**i == -1 .and. sign(k, i) == -2 .and. dim(k, i) == 9)
    EXPECT(ishft(i, -28) == 15 .and. shifta(i, 1) == -4 .and. shiftl(i, 16 * k) == 0 .and. ibits(i, 1, 3) == 4)
    EXPECT(ishftc(k + 4, 2, 3) == 3 .and. ishftc(i, -1) == -4 .and. dshiftl(k, i, 4) == 47 .and. dshiftr(k, 8, 2) == ibset(2, 31))
    EXPECT(maskr(k) == 3 .and. maskl(k, 1) == -64 .and. popcnt(i) == 30 .and. poppar(k) == 1 .and. bgt(i, k))
    EXPECT(iand(i, z'ff') == 249 .and. merge_bits(i, 0, 15) == 9 .and. leadz(k) == 30 .and. trailz(k) == 1)
    call mvbits(i, 0, 4, k, 4)
    EXPECT(k == 146)
    small = 100
    vast = 2_16**100 + small
    flag = small > 99
    EXPECT(small + 100 == 200 .and. vast / 2_16**99 == 2 .and. (flag .neqv. .false.))
    x = -2.5d0
    EXPECT(nint(x) == -3 .and. int(x) == -2 .and. floor(x) == -3 .and. ceiling(x) == -2 .and. anint(x) == -3)
    EXPECT(modulo(x, 2d0) == 1.5d0 .and. x**i == 1 / x**7 .and. near(abs(x)**x, 0.10119288512538814d0))
    EXPECT(exponent(x) == 2 .and. fraction(x) == -0.625d0 .and. scale(x, i) == x / 128 .and. set_exponent(x, 3) == -5)
    EXPECT(spacing(x) == 2 * epsilon(x) .and. nearest(x, 1d0) == x + spacing(x) .and. rrspacing(x) == 0.625d0 * 2d0**53)
    EXPECT(exponent(tiny(x) / (k - 142)) == -1023 .and. spacing(x - x) == tiny(x))
    EXPECT(near(gamma(x), -0.9453087204829419d0) .and. near(bessel_j0(x), -0.048383776468197996d0))
    EXPECT(sind(x * 72) == 0 .and. near(cosd(x * 24), 0.5d0) .and. near(tand(x * 18), -1d0) .and. near(atan2d(x, x), -135d0))
    EXPECT(ieee_is_normal(x) .and. .not. ieee_is_normal(tiny(x) / x) .and. .not. ieee_is_finite(huge(x) * x))
    EXPECT(ieee_is_nan(sqrt(x)) .and. ieee_is_negative(ieee_copy_sign(0d0, x)) .and. .not. ieee_is_negative(-x))
    s = 0.1
    EXPECT(dble(s) /= 0.1d0 .and. real(z'3f800000') == 10 * s .and. hypot(3e30, 40e30 * s) > 4.9e30)
    EXPECT(hypot(147 + 0 * s, 196.) == 245 .and. abs(cmplx(189 + 0 * s, 58)) == 197.699265)
    EXPECT(abs(hypot(3e-30, 40e-30 * s) - 5e-30) < 1e-35)
    q = 0.1_16
    EXPECT(q /= 0.1d0 .and. abs(10 * q - 1) < 2 * epsilon(q) .and. huge(q) > 1e4000_16)
    z = cmplx(-3, 4, 8)
    EXPECT(abs(z) == 5 .and. z * conjg(z) == 25 .and. close_to(z / (z + 4), (13d0, 16d0) / 17))
    EXPECT(close_to(sqrt(z), (1d0, 2d0)) .and. close_to(sqrt(conjg(z)), (1d0, -2d0)) .and. close_to(exp(log(z)), z))
    EXPECT(close_to(z**i * z**7, (1d0, 0d0)) .and. close_to(z**0.5d0, (1d0, 2d0)))
    EXPECT(close_to(sin(z), (-3.853738037919377d0, -27.016813258003932d0)) .and. close_to(tan(z), sin(z) / cos(z)))
    EXPECT(close_to(tanh(z), sinh(z) / cosh(z)) .and. close_to(cosh(z) + sinh(z), exp(z)))
    EXPECT(abs(aimag(tanh(z + 23)) / (2 * exp(-40d0) * sin(8d0)) - 1) < 1d-13 .and. aimag(tanh(z + 803)) == 0)
    pair = z
    pair(2)%re = 1
    z%im = 0
    EXPECT(z == -3 .and. pair(2) == (1, 4) .and. all(aimag(pair) == 4))
  end subroutine
end module
