module m
  implicit none
  type range
    integer :: low = huge(0), high = -huge(0)
  end type
  !$omp declare reduction(cover: range: widen(omp_out, omp_in))
  !$omp declare reduction(gcd: integer: omp_out = gcd(omp_out, omp_in)) initializer(omp_priv = 0)
contains
  subroutine widen(whole, part)
    type(range) :: whole, part
    whole = range(min(whole%low, part%low), max(whole%high, part%high))
  end subroutine

  recursive integer function gcd(a, b) result(divisor)
    integer :: a, b
    divisor = a
    if (b /= 0) divisor = gcd(b, mod(a, b))
  end function

  subroutine arrays(n, failed)
    integer :: n, failed, i, bins(0:n)
    real(8), allocatable :: peaks(:, :)
    logical :: seen(3)
    bins = 1
    seen = .false.
    allocate(peaks(2, n), source=-5d0)
    !$omp parallel
    !$omp do reduction(+: bins) reduction(max: peaks) reduction(.or.: seen)
    do i = 1, 60
      bins(mod(i, n)) = bins(mod(i, n)) + 1
      peaks(1, 1 + mod(i, n)) = max(peaks(1, 1 + mod(i, n)), -1d0 / i)
      seen(2) = seen(2) .or. i == 60
    end do
    !$omp masked
    EXPECT(all(bins == [21, 21, 21, 1]) .and. peaks(1, 1) == -1d0 / 60 .and. all(peaks(2, :) == -5))
    !$omp end masked
    !$omp end parallel
    EXPECT(all(seen .eqv. [.false., .true., .false.]))
  end subroutine

  subroutine atomics(failed)
    integer :: failed, i, ticket, mine, tickets(40), largest, owner, losers
    real :: scale
    ticket = 0
    largest = 0
    owner = 0
    losers = 0
    scale = 1
    !$omp parallel do private(mine)
    do i = 1, 40
      !$omp atomic capture
      ticket = ticket + 1
      mine = ticket
      !$omp end atomic
      tickets(mine) = mine
#ifdef __GFORTRAN__
      !$omp atomic
      largest = max(largest, i)
#else
      !$omp atomic compare
      if (largest < i) largest = i
#endif
      !$omp atomic compare capture
      mine = owner
      if (owner == 0) owner = i
      !$omp end atomic
      !$omp atomic seq_cst
      losers = min(mine, 1) + losers
      !$omp atomic
      scale = 2d0 * scale
    end do
    !$omp atomic read
    mine = largest
    EXPECT(sum(tickets) == 820 .and. mine == 40 .and. losers == 39 .and. scale == 2.0**40)
  end subroutine

  subroutine test(failed)
    integer :: failed, i, divisor, bits, last, total
    type(range) :: covered
    complex :: turned
    call arrays(3, failed)
    call atomics(failed)
    divisor = 0
    bits = -1
    turned = 1
    !$omp parallel do simd reduction(cover: covered) reduction(gcd: divisor) reduction(iand: bits) reduction(*: turned)
    do i = 3, 31
      call widen(covered, range(i, i))
      divisor = gcd(divisor, 6 * i)
      bits = iand(bits, 64 + i)
      turned = turned * (0, 1)
    end do
    EXPECT(covered%low == 3 .and. covered%high == 31 .and. divisor == 6 .and. bits == 64 .and. turned == (0, 1))
    total = 0
    !$omp parallel sections reduction(+: total) lastprivate(last)
    total = total + 1
    last = 1
    !$omp section
    total = total + 2
    last = 2
    !$omp end parallel sections
    EXPECT(total == 3 .and. last == 2)
    !$omp parallel private(i)
    !$omp single
    !$omp taskgroup task_reduction(+: total)
    do i = 1, 4
      !$omp task in_reduction(+: total)
      total = total + i
      !$omp end task
    end do
    !$omp end taskgroup
    i = 0
    !$omp task
    i = 1
    last = 7
    !$omp end task
    !$omp taskwait
    EXPECT(i == 0 .and. last == 7 .and. total == 13)
    !$omp taskloop reduction(+: total)
    do i = 1, 10
      total = total + i
    end do
    !$omp end single
    !$omp end parallel
    EXPECT(total == 68)
  end subroutine
end module
