! The shape of these calls is known only to the run. Their constant twins are folded, to the same values.
module m
  implicit none
  integer, parameter :: c(2, 3) = reshape([4, 9, 2, 9, 7, 1], shape(c))
  integer :: turned(3, 2) = transpose(c), padded(2, 2) = reshape([1], [2, 2], [2, 3], [2, 1])
  integer :: sums(3) = sum(c, 1, c > 1), last(2) = maxloc(c, back=.true.), rows(2) = findloc(c, 9, dim=2)
  integer :: circled(2, 3) = cshift(c, [1, -1], 2), pushed(2, 3) = eoshift(c, 1, [5, 6, 8])
  integer :: packed(4) = pack(c, c > 4, [0, 0, 0, 3]), square(2, 2) = matmul(c, transpose(c))
  integer :: copies(2, 2) = spread([1, 2], 1, 2), filled(2, 3) = unpack([1, 2, 3], c > 4, 0)
  integer :: bits(7) = [ishft(-1, -28), ibset(0, 31), ibits(-2, 0, 3), maskl(1), leadz(5_1), trailz(8), shiftl(3, 31)]
  integer :: places(3) = [index('abab', 'ab', .true.), scan('abc', 'cb'), verify('aab', 'a')]
  real :: largest = huge(largest), dotted = dot_product([0.1, 0.2], [3, 4])
  character(4) :: words(2) = [adjustl(' a  '), max('b', 'abcd')]
  !$omp declare target(turned, padded, sums, last, rows, circled, pushed, packed, square, copies, filled)
  !$omp declare target(bits, places, largest, dotted, words)
contains
  integer function passed_on(a, mask, back, dim, third)
    integer :: a(:, :)
    logical, optional :: mask(:, :), back
    integer, optional :: dim, third
    integer :: shifted(2, 3)
    shifted = cshift(a, 1, dim)
    passed_on = sum(a, mask=mask) + 100 * sum(maxloc(a, back=back)) + 1000 * shifted(1, 1)
    passed_on = passed_on + 10000 * index('aba', 'a', back) + 100000 * max(1, a(1, 2), third)
  end function

  subroutine strings(failed, n, given)
    integer :: failed, n, i
    character(*) :: given(3)
    character(n) :: own
    own = 'zz'
    EXPECT(maxval(given) == 'cd' .and. minval(given, given > 'ab') == 'b' .and. all(maxloc(given) == 2))
    EXPECT(max(given(1), own) == 'zz' .and. len(min(given(1), own)) == 3 .and. all(min(given, 'b') == ['ab', 'b ', 'b ']))
    EXPECT(all(pack(given, given > 'ab') == ['cd', 'b ']) .and. all(eoshift(given, 2) == ['b', ' ', ' ']))
    EXPECT(all([given(3), given(:2)] == cshift(given, -1)) .and. all([(given(i)(:n - 2), i = 1, n)] == ['a', 'c', 'b']))
    EXPECT(all([character(n - 2) :: 'xy', own] == ['x', 'z']) .and. transfer(given, own) == 'abc')
    EXPECT(all(transfer('abcdef', given) == ['ab', 'cd', 'ef']) .and. all(reshape(given, [n + 1], given) /= ''))
  end subroutine

  subroutine test(failed)
    integer :: failed, a(2, 3), dim, extents(2), order(2)
    real(8), parameter :: angles(2) = bessel_j0([0d0, 1d0])
    character(2) :: given(3)
    a = c
    dim = 1
    EXPECT(all(sum(a, dim, a > 1) == sums) .and. all(eoshift(a, 1, [5, 6, 8], dim) == pushed))
    EXPECT(all(spread([1, 2], dim, 2) == copies) .and. angles(dim) == 1 .and. maxval(a(1, :), dim) == 7)
    dim = 2
    EXPECT(all(findloc(a, 9, dim) == rows) .and. all(cshift(a, [1, -1], dim) == circled))
    EXPECT(size(any(a > 8, dim)) == 2 .and. all(count(a > 3, dim) == [2, 2]) .and. size(shape(dim)) == 0)
    extents = 2
    order = [2, 1]
    EXPECT(all(reshape([1], extents, [2, 3], order) == padded) .and. all(transpose(a) == turned))
    EXPECT(all(maxloc(a, back=.true.) == last) .and. all(pack(a, a > 4, [0, 0, 0, 3]) == packed))
    EXPECT(all(matmul(a, turned) == square) .and. all(unpack([1, 2, 3], a > 4, 0) == filled))
    EXPECT(all(bits == [15, -huge(0) - 1, 6, -huge(0) - 1, 5, 3, -huge(0) - 1]) .and. all(places == [3, 2, 3]))
    EXPECT(largest == huge(0.0) .and. abs(dotted - 1.1) < 1e-6 .and. all(words == ['a', 'b']))
    EXPECT(passed_on(a) == 219332 .and. passed_on(a, a > 4, .true., 2, 5) == 532425)
    given = ['ab', 'cd', 'b ']
    call strings(failed, 3, given)
  end subroutine
end module
