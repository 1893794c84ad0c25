module m
  implicit none
contains
  subroutine orphaned(a, total)
    integer :: a(:), total, i
    !$omp do reduction(+: total)
    do i = 1, size(a)
      total = total + a(i)
    end do
  end subroutine

  subroutine nests(n, failed)
    integer :: n, failed, i, j, k, hits(n, n), expected(n, n)
    integer(8) :: wide
    hits = 0
    expected = 0
    !$omp parallel do collapse(3)
    do i = 1, n
      do j = n, i, -1
        do k = 2 * j - 9, 3
          if (k == 0) cycle
          !$omp atomic
          hits(i, j) = hits(i, j) + k
        end do
      end do
    end do
    do i = 1, n
      do j = i, n
        expected(i, j) = sum([(k, k = 2 * j - 9, 3)])
      end do
    end do
    EXPECT(all(hits == expected))
    hits = 0
    !$omp parallel do collapse(2)
    !$omp tile sizes(2, 3)
    do wide = n, 1, -2
      do j = 1, n
        if (j == 2) cycle
        hits(wide, j) = hits(wide, j) + 1
      end do
    end do
    EXPECT(all(hits(n:1:-2, 3:) == 1) .and. sum(hits) == (n + 1) / 2 * (n - 1))
    !$omp parallel do lastprivate(k)
    !$omp unroll partial(4)
    do i = 1, n
      hits(i, 2) = i
      k = i
    end do
    EXPECT(sum(hits(:, 2)) == n * (n + 1) / 2 .and. k == n)
    !$omp tile sizes(3, 2)
    do j = 1, n
      do i = 1, n
        hits(i, j) = i - j
      end do
    end do
    EXPECT(hits(n, 1) == n - 1 .and. sum(hits) == 0)
  end subroutine

  subroutine copies(n, failed)
    integer :: n, failed, i, j, offset, seen(n), work(0:n), table(2)
    integer, allocatable :: spare(:)
    character(3) :: word
    work = 5
    table = [1, 2]
    word = 'abc'
    allocate(spare(-1:1))
    !$omp parallel do firstprivate(work, table, word) lastprivate(work, table, i) private(spare) schedule(static, 1)
    do i = 1, n
      spare = i
      work(n) = sum(spare) + lbound(spare, 1)
      table(2) = i
      seen(i) = work(0) + table(1) + index(word, 'c') + work(n)
    end do
    EXPECT(all(seen == [(8 + 3 * j, j = 1, n)]) .and. work(n) == 3 * n - 1 .and. table(2) == n .and. i == n + 1)
    offset = 100
    !$omp parallel do linear(offset: 3)
    do i = n, 1, -1
      seen(i) = offset
      offset = offset + 3
    end do
    EXPECT(seen(n) == 100 .and. seen(1) == 97 + 3 * n .and. offset == 100 + 3 * n)
    !$omp simd
    do i = 2, n, 4
      seen(i) = 0
    end do
    EXPECT(i == 10)
  end subroutine

  subroutine test(failed)
    integer :: failed, total, i
    call nests(7, failed)
    call copies(9, failed)
    total = 1
    !$omp parallel
    call orphaned([(i, i = 1, 50)], total)
    !$omp end parallel
    EXPECT(total == 1276)
  end subroutine
end module
