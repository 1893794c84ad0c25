"""Kernels whose threads share variables and wait for each other, with results computed here in Python."""

from tests.codegen.kernels import Case

MATRIX = [float((i * 7) % 11) for i in range(40 * 9)]
ROW_SUMS = [sum(MATRIX[40 * j : 40 * j + 40]) for j in range(9)]
SCALE = """
    contains
    subroutine scale(x, by)
      real(8) :: x, by
      x = x*by
    end
    """

CASES = {
    "a parallel loop in each distributed iteration": Case(
        """
        real(8) :: a(40, 9), y(9), row, total
        integer :: i, j
        !$omp target teams distribute private(row) reduction(+: total)
        do j = 1, 9
          row = j
          !$omp parallel do reduction(+: row)
          do i = 1, 40
            row = row + a(i, j)
          end do
          y(j) = row
          total = total + row
        end do
        """,
        {"a": MATRIX},
        {"y": [row + j for j, row in enumerate(ROW_SUMS, 1)], "total": sum(MATRIX) + 45},
    ),
    "every thread repeats the code between regions, and one stores": Case(
        """
        real(8) :: a(40, 9), y(9), top, row
        integer :: i, j, rounds(9)
        !$omp target teams distribute private(top, row)
        do j = 1, 9
          top = huge(top)
          do while (top > 1)
            rounds(j) = rounds(j) + 1
            top = 0
            row = 0
            !$omp parallel do reduction(max: top) reduction(+: row)
            do i = 1, 40
              top = max(top, a(i, j))
              row = row + a(i, j)
            end do
            y(j) = y(j) + row
            !$omp parallel do
            do i = 1, 40
              a(i, j) = a(i, j) * (rounds(j) + 1) / top / 4
            end do
          end do
        end do
        """,
        {"a": MATRIX},
        {"rounds": [2] * 9, "y": [row + row / 20 for row in ROW_SUMS]},
    ),
    "a callee only reads the team's variables": Case(
        """
        real(8) :: a(40, 9), factor
        integer :: i, j
        !$omp target teams distribute private(factor)
        do j = 1, 9
          factor = j
          !$omp parallel do
          do i = 1, 40
            call scale(a(i, j), factor)
          end do
        end do
        """,
        {"a": MATRIX},
        {"a": [value * (at // 40 + 1) for at, value in enumerate(MATRIX)]},
        module=SCALE,
    ),
    "a callee changes the team's variable": Case(
        """
        real(8) :: y(9), factor
        integer :: i, j
        !$omp target teams distribute private(factor)
        do j = 1, 9
          factor = j
          !$omp parallel do
          do i = 1, 40
            if (i == 39) call scale(factor, 3d0)
          end do
          y(j) = factor
        end do
        """,
        expected={"y": [3 * j for j in range(1, 10)]},
        execution="generic",
        module=SCALE,
    ),
    "a loop is unrolled twice": Case(
        """
        integer :: a(9), i
        !$omp target
        !$omp unroll partial(2)
        !$omp unroll partial(2)
        do i = 9, 1, -1
          if (i == 4) cycle
          a(i) = i
        end do
        !$omp end target
        """,
        expected={"a": [1, 2, 3, 0, 5, 6, 7, 8, 9]},
        execution="generic",
    ),
    "workers reduce for the main thread": Case(
        """
        real(8) :: a(40, 9), y(9), row
        integer :: i, j
        !$omp target teams distribute private(row)
        do j = 1, 9
          row = j
          !$omp parallel do reduction(+: row) num_threads(16)
          do i = 1, 40
            row = row + a(i, j)
          end do
          y(j) = row
        end do
        """,
        {"a": MATRIX},
        {"y": [row + j for j, row in enumerate(ROW_SUMS, 1)]},
        "generic",
    ),
    "several regions share a team's arrays": Case(
        """
        real(8) :: a(40, 9), small(40), large(5000)
        integer :: i, j
        !$omp target teams distribute private(small, large)
        do j = 1, 9
          !$omp parallel do
          do i = 1, 40
            small(i) = a(i, j)
            large(100 * i) = j
          end do
          small(1) = -1
          !$omp parallel do num_threads(3)
          do i = 1, 40
            a(i, j) = small(41 - i) + large(4100 - 100 * i)
          end do
        end do
        """,
        {"a": MATRIX},
        {"a": [(MATRIX[40 * j + 39 - i] if i < 39 else -1) + j + 1 for j in range(9) for i in range(40)]},
        "generic",
    ),
    "barriers among some of the workers": Case(
        """
        integer :: ring(0:1023), me, step, next, wrong
        !$omp target map(wrong) private(ring)
        wrong = 0
        !$omp parallel private(me, step, next) num_threads(17) reduction(+: wrong)
        me = omp_get_thread_num()
        ring(me) = me
        do step = 1, 4
          !$omp barrier
          next = ring(mod(me + 1, omp_get_num_threads()))
          !$omp barrier
          ring(me) = next
        end do
        if (ring(me) /= mod(me + 4, omp_get_num_threads())) wrong = wrong + 1
        if (omp_get_num_threads() > 17) wrong = wrong + 1
        !$omp end parallel
        !$omp end target
        """,
        {"wrong": 9},
        {"wrong": 0},
        "generic",
    ),
    "single, masked, critical and sections": Case(
        """
        integer :: once(2), parts(3), threads, entered, total
        !$omp target parallel map(threads, entered, total)
        !$omp single
        once(1) = once(1) + 1
        threads = omp_get_num_threads()
        !$omp end single
        !$omp critical
        entered = entered + 1
        !$omp end critical
        !$omp sections reduction(+: total)
        !$omp section
        parts(1) = parts(1) + 1
        total = total + 10
        !$omp section
        parts(2) = parts(2) + 2
        !$omp section
        parts(3) = parts(3) + 3
        total = total + 5
        !$omp end sections
        !$omp masked
        once(2) = once(2) + 1
        entered = entered - threads
        !$omp end masked
        !$omp end target parallel
        """,
        expected={"once": [1, 1], "parts": [1, 2, 3], "entered": 0, "total": 15},
    ),
    "a firstprivate counter is shared by the threads": Case(
        """
        integer :: i, next, ticket, seen(60)
        !$omp target parallel do private(ticket)
        do i = 1, 50
          !$omp atomic capture
          ticket = next
          next = next + 1
          !$omp end atomic
          seen(ticket) = seen(ticket) + 1
        end do
        """,
        {"next": 11},
        {"seen": [0] * 10 + [1] * 50},
        "generic",
    ),
    "nested regions run on one thread": Case(
        """
        integer :: i, j, cells(4, 30)
        !$omp target parallel do
        do j = 1, 30
          !$omp parallel do
          do i = 1, 4
            cells(i, j) = cells(i, j) + 100 * omp_get_level() &
              + 10 * omp_get_num_threads() + omp_get_thread_num()
          end do
        end do
        """,
        expected={"cells": [210] * 120},
    ),
    "a callee opens the region, and another shares its loop": Case(
        """
        real(8) :: a(40, 9), y(9), column(40)
        integer :: j
        !$omp target teams distribute private(column)
        do j = 1, 9
          column = a(:, j)
          y(j) = doubled_sum(column)
        end do
        """,
        {"a": MATRIX},
        {"y": [2 * row for row in ROW_SUMS]},
        "generic",
        module="""
        contains
        real(8) function doubled_sum(v)
          real(8) :: v(40), total
          total = 0
          !$omp parallel
          call add_up(v, total)
          !$omp end parallel
          doubled_sum = total
        end function
        subroutine add_up(v, total)
          real(8) :: v(40), total
          integer :: i
          !$omp do
          do i = 1, 40
            v(i) = 2 * v(i)
          end do
          !$omp do reduction(+: total)
          do i = 40, 1, -1
            total = total + v(i)
          end do
        end subroutine
        """,
    ),
    "tasks": Case(
        """
        integer :: i, squares(20), total
        !$omp target parallel map(total)
        !$omp single
        do i = 1, 20
          !$omp task firstprivate(i)
          squares(i) = i * i
          !$omp end task
        end do
        !$omp taskwait
        total = sum(squares)
        !$omp end single
        !$omp end target parallel
        """,
        expected={"total": sum(i * i for i in range(21))},
    ),
    "branches, records and pointers": Case(
        """
        type(point) :: p, q
        real(8), target :: x(6)
        real(8), pointer :: odd(:)
        integer :: n, steps
        !$omp target map(steps) private(p, q, odd)
        do while (.true.)
          if (n == 1) exit
          steps = steps + 1
          n = merge(n / 2, 3 * n + 1, mod(n, 2) == 0)
        end do
        p%tag = 3_1
        p%at = 1.5d0
        q = p
        odd => x(1:5:2)
        odd(2) = q%at(20) * q%tag
        !$omp end target
        """,
        {"n": 27},
        {"steps": 111, "x": [0, 0, 4.5, 0, 0, 0]},
        "generic",
        module="""
        type point
          integer(1) :: tag
          real(8) :: at(20)
        end type
        """,
    ),
}
