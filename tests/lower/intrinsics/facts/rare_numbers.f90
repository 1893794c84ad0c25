module m
  implicit none
contains
  logical function near(x, y)
    complex(8), intent(in) :: x, y
    near = abs(x - y) <= 1d-13 * abs(y)
  end function

  logical function alike(x, y)
    real(8), intent(in) :: x, y
    alike = abs(x - y) <= 1d-12 * abs(y)
  end function

  subroutine test(failed)
    integer :: failed, i, k, bits(2)
    integer(1) :: small
    real :: s
    real(8) :: x, orders(3)
    complex(8) :: z
    logical :: yes
    character(12) :: name
    i = -7
    k = 2
    s = 2.75
    yes = k > 0
    EXPECT(amax0(i, k) == 2 .and. amin0(i, k, 3) == -7 .and. max1(s, 1.0) == 2 .and. min1(-s, 1.0) == -2)
    EXPECT(and(yes, yes) .and. or(yes, .false.) .and. .not. xor(yes, yes) .and. kind(int8(s)) == 8 .and. int2(s) == 2)
    small = -1
    EXPECT(bgt(i, small) .and. blt(small, 256 * k) .and. bge(small, 253 + k))
    EXPECT(popcnt(ibset(i + 7, 16 * k + 1)) == 1 .and. shifta(i, 15 * k + 1) == -1)
    bits = [1, 6]
    call mvbits([i, k], 0, k, bits, [4, 0])
    EXPECT(all(bits == [17, 6]))
    x = 0.5
    z = complex(x, k)
    EXPECT(z == (0.5d0, 2d0) .and. realpart(z) == x .and. imagpart(z) == 2 .and. kind(complex(k, k)) == 4)
    EXPECT(near(sin(asin(z)), z) .and. near(cos(acos(-z)), -z) .and. near(tan(atan(z)), z))
    EXPECT(near(sinh(asinh(z)), z) .and. near(cosh(acosh(-z)), -z) .and. near(tanh(atanh(z)), z))
    EXPECT(near(asin(z), (0.2210186356228839d0, 1.4657153519472905d0)) .and. aimag(acosh(-z)) < 0)
    EXPECT(near(atan(z), (1.4215468610018069d0, 0.5003700000525311d0)) .and. near(atanh(z * 1d-20), z * 1d-20))
    z = cmplx(k, -0d0, 8)
    EXPECT(aimag(asin(z)) < 0 .and. aimag(acos(z)) > 0 .and. aimag(atanh(z)) < 0 .and. real(atanh(z)) > 0)
    EXPECT(alike(cotan(x), 1 / tan(x)) .and. alike(cotand(90 * x), 1d0))
    EXPECT(alike(erfc_scaled(x), 0.61569034419292587d0) .and. alike(erfc_scaled(60 * x), 1.8795888861416751d-2))
    EXPECT(alike(erfc_scaled(-4 * x), 108.94090438997797d0) .and. alike(erfc_scaled(40 * x), 2.8174348741051319d-2))
    EXPECT(alike(bessel_jn(k, x), bessel_jn(2, 0.5d0)) .and. alike(bessel_jn(15 * k, 58 * x), 0.10304804665860467d0))
    EXPECT(alike(bessel_jn(k, x), 3.0604023458682641d-2) .and. alike(bessel_jn(5, 20 * x), -0.23406152818679364d0))
    EXPECT(alike(bessel_yn(k, x), -5.4413708371742657d0) .and. bessel_jn(k, 0 * x) == 0 .and. dbesj0(0 * x) == 1)
    orders = bessel_jn(0, k, x)
    EXPECT(alike(orders(2), bessel_j1(x)) .and. size(bessel_yn(k, 5, x)) == 4)
    EXPECT(selected_int_kind(k) == 1 .and. selected_int_kind(5 * k) == 8 .and. selected_int_kind(50 * k) == -1)
    EXPECT(selected_real_kind(-i) == 8 .and. selected_real_kind(r=k) == 4 .and. selected_real_kind(50 * k) == -1)
    EXPECT(selected_real_kind(k, 9999 * k) == -2 .and. selected_real_kind(k, radix=5 * k) == -5)
    name = 'Iso_10646'
    EXPECT(selected_char_kind(name) == 4 .and. selected_char_kind(name(:4)) == -1 .and. lnblnk(name) == 9)
  end subroutine
end module
