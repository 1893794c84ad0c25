module m
  implicit none
  integer, parameter :: primes(0:3) = [2, 3, 5, 7]
contains
  function ramp(n)
    integer, intent(in) :: n
    integer :: ramp(n), i
    ramp = [(i, i = 1, n)]
  end function

  elemental subroutine swap(a, b)
    integer, intent(inout) :: a, b
    integer :: kept
    kept = a
    a = b
    b = kept
  end subroutine

  elemental integer function twice(x)
    integer, intent(in) :: x
    twice = 2 * x
  end function

  subroutine negate(x, n)
    integer :: n, x(n)
    x = -x
  end subroutine

  integer function corner(x, first)
    integer, intent(in) :: first, x(first:, 0:)
    corner = x(first, 1) + 100 * ubound(x, 1)
  end function

  subroutine test(failed)
    integer :: failed, n, i, j, v(5), w(5), a(2, 3), b(-1:1, 2)
    real :: x(4)
    n = 5
    v = ramp(n)
    v(2:) = v(:4)
    EXPECT(all(v == [1, 1, 2, 3, 4]))
    v = v(5:1:-1)
    EXPECT(all(v == [4, 3, 2, 1, 1]))
    v = v + v(1)
    EXPECT(all(v == [8, 7, 6, 5, 5]))
    w = 0
    w([5, 1]) = v(2:3)
    EXPECT(all(w == [6, 0, 0, 0, 7]) .and. all(v([3, 3]) == 6))
    EXPECT(sum(twice(v), mask=v > 5) == 42 .and. product(primes(n - 4:)) == 105)
    EXPECT(maxval(v, v < 0) == -huge(0) - 1 .and. minval(v) == 5 .and. count(v == 5) == 2)
    EXPECT(all(minloc(v) == 4) .and. minloc(v, 1, back=.true.) == 5 .and. maxloc(v, 1, v < 7) == 3)
    EXPECT(findloc(v, 6, 1) == 3 .and. all(findloc(v, 9) == 0) .and. findloc(v > 5, .true., 1, back=.true.) == 3)
    a = reshape(ramp(n + 1), shape(a))
    EXPECT(a(2, 2) == 4 .and. all(sum(a, 1) == [3, 7, 11]) .and. all(maxval(a, dim=2) == [5, 6]))
    EXPECT(all(maxloc(a) == [2, 3]) .and. all(minloc(a, 2, a > 1) == [2, 1]))
    b = transpose(a)
    EXPECT(b(1, 1) == 5 .and. all(lbound(b) == [-1, 1]) .and. ubound(b(:, 1), 1) == 3)
    EXPECT(all(matmul(a, b) == reshape([35, 44, 44, 56], [2, 2])) .and. all(matmul(a, v(:3)) == [59, 80]))
    EXPECT(dot_product(v, w) == 83 .and. all(sum(spread(v, 1, n - 2), 1) == 3 * v))
    a = reshape(v(:3), [2, 3], pad=[0, 9], order=[2, 1])
    EXPECT(all(a(1, :) == v(:3)) .and. all(a(2, :) == [0, 9, 0]))
    EXPECT(all(cshift(v, -n - 1) == [5, 8, 7, 6, 5]) .and. all(eoshift(v, 2, -1) == [6, 5, 5, -1, -1]))
    a = cshift(a, [1, -1], 2)
    EXPECT(all(a == reshape([7, 0, 6, 0, 8, 9], [2, 3])))
    EXPECT(all(pack(a, a > 6) == [7, 8, 9]) .and. all(pack(a, a > 7, v(:3)) == [8, 9, 6]))
    EXPECT(all(unpack(v, w > 0, -1) == [8, -1, -1, -1, 7]))
    EXPECT(all([(v(:i), 0, i = 1, n - 3)] == [8, 0, 8, 7, 0]) .and. size([(i, i = 1, -n)]) == 0)
    call swap(v, w)
    call negate(w(1:5:2), 3)
    EXPECT(all(w == [-8, 7, -6, 5, -5]) .and. corner(b, n) == 702)
    where (w > 0)
      w = 0
    elsewhere (w < -5)
      w = -w
    elsewhere
      w = 1
    end where
    EXPECT(all(w == [8, 0, 6, 0, 1]))
    forall (i = 2:n) w(i) = w(i - 1)
    EXPECT(all(w == [8, 8, 0, 6, 0]))
    forall (i = 1:2, j = 1:3, i /= j)
      a(i, j) = i + 10 * j
      b(j - 2, i) = a(i, j) + 1
    end forall
    EXPECT(a(1, 1) == 7 .and. a(2, 3) == 32 .and. b(1, 2) == 33)
    do concurrent (i = 1:n, w(i) > 0)
      if (i == 2) cycle
      w(i) = i
    end do
    EXPECT(all(w == [1, 8, 0, 4, 0]))
    x = [3, 0, 4, 0]
    EXPECT(norm2(x) == 5 .and. all(transfer(transfer(x, [0_8]), x) == x) .and. transfer(x(1) / 3, 0) == 1065353216)
    EXPECT(norm2(x * 1e30) > 4.9e30 .and. norm2(x * 1e30) < 5.1e30 .and. isnan(maxval(sqrt(-1 - x))))
    EXPECT(sum([(i + n, i = 1, 1000)]) == 505500)
    EXPECT(is_contiguous(a(:, 2)) .and. .not. is_contiguous(w(1:5:n - 3)) .and. storage_size(x) == 32)
    associate (odd => w(1:5:2), total => sum(w))
      odd = total
    end associate
    EXPECT(all(w == [13, 8, 13, 4, 13]))
  end subroutine
end module
