"""Kernels that are one loop, with results computed here in Python."""

import math

from tests.codegen.kernels import Allocated, Case

XS = [math.sin(i) * 7 for i in range(200)]
KS = [(i * 37) % 101 - 50 for i in range(200)]
GRID = {(i, j): float(i * i + 3 * j * i + j) for j in range(-1, 11) for i in range(13)}
MATHS = (
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "log",
    "log10",
    "erf",
    "sqrt",
)
MATHS_CALLS = "\n".join(f"y({at}) = {name}(x); z({at}) = {name}(real(x))" for at, name in enumerate(MATHS, 1))
Z, W = 3 - 2j, 0.5 + 4j


def stencil(i, j):
    inside = 0 < i < 12 and -1 < j < 10
    return GRID[i - 1, j] + GRID[i + 1, j] + GRID[i, j - 1] + GRID[i, j + 1] - 4 * GRID[i, j] if inside else 0


def visits(lower, upper, step, kind):
    """Each iteration marks its own element, however near the ends of the type the bounds are."""
    count = len(range(lower, upper + (1 if step > 0 else -1), step))
    return Case(
        f"""
        integer({kind}) :: i, lower, upper, step
        integer :: hits(60)
        !$omp target teams distribute parallel do
        do i = lower, upper, step
          !$omp atomic
          hits(i / step - lower / step + 1) = hits(i / step - lower / step + 1) + 1
        end do
        """,
        {"lower": lower, "upper": upper, "step": step},
        {"hits": [1] * count + [0] * (60 - count)},
    )


def scheduled(clauses):
    return Case(
        f"""
        integer :: i, j, hits(7, 23)
        !$omp target teams distribute parallel do collapse(2) {clauses}
        do j = 23, 1, -1
          do i = 1, 7
            !$omp atomic
            hits(i, j) = hits(i, j) + i + 10 * j
          end do
        end do
        """,
        expected={"hits": [i + 10 * j for j in range(1, 24) for i in range(1, 8)]},
    )


CASES = {
    "collapsed iterations dealt singly, as on a GPU": Case(
        """
        integer :: i, j, k, n, seen(-3:3, 5, 0:10), rows(7, 3, 2)
        !$omp target teams
        !$omp distribute parallel do collapse(3) schedule(static, 1)
        do k = 10, 0, -2
          do j = 1, n
            do i = -3, 3, 3
              seen(i, j, k) = seen(i, j, k) + 100*k + 10*j + i
            end do
          end do
        end do
        !$omp distribute parallel do collapse(3) dist_schedule(static, 11) schedule(dynamic, 1)
        do k = 1, 2
          do j = 1, 3
            do i = 1, 7
              rows(i, j, k) = rows(i, j, k) + 100*k + 10*j + i
            end do
          end do
        end do
        !$omp distribute parallel do collapse(2) schedule(static, 1)
        do j = 1, 3
          do i = 6, n
            rows(i, j, 1) = 0
          end do
        end do
        !$omp end target teams
        """,
        {"n": 5},
        {
            "seen": [
                (100 * k + 10 * j + i) * (k % 2 == i % 3 == 0)
                for k in range(11)
                for j in range(1, 6)
                for i in range(-3, 4)
            ],
            "rows": [100 * k + 10 * j + i for k in (1, 2) for j in (1, 2, 3) for i in range(1, 8)],
        },
    ),
    "triad": Case(
        """
        real(8) :: a(200), b(200), c(200), scale
        integer :: i, n
        !$omp target teams distribute parallel do simd
        do i = 1, n
          a(i) = b(i) + scale * c(i)
        end do
        """,
        {"b": XS, "c": KS, "scale": 0.4, "n": 197},
        {"a": [x + 0.4 * k for x, k in zip(XS[:197], KS, strict=False)] + [0] * 3},
    ),
    "collapsed stencil on allocatables": Case(
        """
        real(8), allocatable :: u(:, :), v(:, :)
        integer :: i, j
        !$omp target teams distribute parallel do collapse(2)
        do j = 0, 9
          do i = 1, 11
            v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j)
          end do
        end do
        """,
        {
            "u": Allocated([*GRID.values()], [(0, 12), (-1, 10)]),
            "v": Allocated([0] * len(GRID), [(0, 12), (-1, 10)]),
        },
        {"v": [stencil(*point) for point in GRID]},
    ),
    "reductions": Case(
        """
        real(8) :: x(200), total
        real :: least
        integer :: i, k(200), most, bits
        integer(1) :: small
        logical :: any_zero
        complex(8) :: z
        !$omp target teams distribute parallel do reduction(+: total, z, small) reduction(min: least) &
        !$omp reduction(max: most) reduction(ior: bits) reduction(.or.: any_zero)
        do i = 1, 200
          total = total + x(i) * k(i)
          z = z + cmplx(x(i), k(i), 8)
          if (i > 100) small = small + 1_1
          least = min(least, real(x(i)))
          most = max(most, k(i))
          bits = ior(bits, 4 * i)
          any_zero = any_zero .or. k(i) == 0
        end do
        """,
        {"x": XS, "k": KS, "total": 5, "most": -99, "bits": 1},
        {
            "total": 5 + sum(x * k for x, k in zip(XS, KS, strict=True)),
            "z": [sum(XS), sum(KS)],
            "small": 100,
            "least": min(XS),
            "most": max(KS),
            "bits": 1021,
            "any_zero": 1,
        },
    ),
    "reduction of no iterations": Case(
        """
        integer :: i, j, n, total
        !$omp target teams distribute parallel do collapse(2) reduction(*: total)
        do j = 1, 5
          do i = 1, n
            total = total * 2
          end do
        end do
        """,
        {"total": 7, "n": -3},
        {"total": 7},
    ),
    "array reduction": Case(
        """
        integer :: i, k(200), bins(0:4)
        !$omp target teams distribute parallel do reduction(+: bins)
        do i = 1, 200
          bins(modulo(k(i), 5)) = bins(modulo(k(i), 5)) + 1
        end do
        """,
        {"k": KS},
        {"bins": [sum(k % 5 == rest for k in KS) for rest in range(5)]},
    ),
    "up to the largest integer": visits(2**31 - 50, 2**31 - 1, 1, 4),
    "across the whole range": visits(-(2**63) + 2**60, 2**63 - 1, 2**60, 8),
    "downwards in one byte": visits(126, -128, -7, 1),
    "static chunks": scheduled("schedule(static, 5)"),
    "distribute chunks": scheduled("dist_schedule(static, 40) schedule(static)"),
    "dynamic with a huge chunk": scheduled("schedule(dynamic, 4000000000000000000_8)"),
    "one thread a team": scheduled("if(parallel: hits(1, 1) < 0)"),
    "static schedule names its threads": Case(
        """
        integer :: i, wrong
        !$omp target parallel do schedule(static, 3) reduction(+: wrong)
        do i = 0, 99
          if (omp_get_thread_num() /= mod(i / 3, omp_get_num_threads())) wrong = wrong + 1
          if (omp_get_num_teams() /= 1 .or. omp_is_initial_device()) wrong = wrong + 1
        end do
        """,
        expected={"wrong": 0},
    ),
    "private arrays and lastprivate": Case(
        """
        real(8) :: x(200), y(200), work(30), seed(30)
        integer :: i, last
        !$omp target teams distribute parallel do private(work) firstprivate(seed) lastprivate(last)
        do i = 1, 200
          work = seed * x(i)
          y(i) = sum(work(2:30:2))
          last = 2 * i
        end do
        """,
        {"x": XS, "seed": list(range(30))},
        {"y": [x * sum(range(1, 30, 2)) for x in XS], "last": 400},
    ),
    "atomics": Case(
        """
        integer :: i, next, ticket, seen(200), most
        integer(2) :: short
        real :: total
        real(8) :: doubled
        complex(8) :: z
        !$omp target teams distribute parallel do private(ticket) map(next, most, short, total, doubled, z)
        do i = 1, 200
          !$omp atomic capture
          next = next + 1
          ticket = next
          !$omp end atomic
          seen(ticket) = seen(ticket) + 1
          !$omp atomic
          most = max(most, i)
          !$omp atomic seq_cst
          short = short - 1_2
          !$omp atomic
          total = 0.5 + total
          !$omp atomic
          doubled = doubled * 2
          !$omp atomic
          z = z + (1d0, -2d0)
        end do
        """,
        {"doubled": 1},
        {"seen": [1] * 200, "most": 200, "short": -200, "total": 100, "doubled": 2.0**200, "z": [200, -400]},
    ),
    "ordered": Case(
        """
        integer :: i, next, order(50)
        !$omp target parallel do ordered schedule(static, 2) map(next)
        do i = 1, 50
          !$omp ordered
          next = next + 1
          order(next) = i
          !$omp end ordered
        end do
        """,
        expected={"order": list(range(1, 51))},
    ),
    "calls, sections of arrays and globals": Case(
        """
        real(8) :: x(10, 20), y(10)
        integer :: i
        !$omp target teams distribute parallel do
        do i = 1, 10
          y(i) = weighted(x(i, 20:1:-9)) + weighted(x(i, 1:3), factorial(i))
        end do
        """,
        {"x": XS},
        {
            "y": [
                sum(w * (XS[i + 10 * (19 - 9 * j)] + XS[i + 10 * j]) for j, w in enumerate((2, 3, 5)))
                + math.factorial(i + 1)
                for i in range(10)
            ]
        },
        module="""
        real(8), parameter :: weights(3) = [2, 3, 5]
        contains
        real(8) function weighted(v, extra)
          real(8), intent(in) :: v(0:)
          integer, intent(in), optional :: extra
          real(8) :: scaled(size(v))
          integer :: j
          do j = 0, ubound(v, 1)
            scaled(j + 1) = weights(j + 1) * v(j)
          end do
          weighted = sum(scaled)
          if (present(extra)) weighted = weighted + extra
        end function
        recursive integer function factorial(n) result(f)
          integer, intent(in) :: n
          f = 1
          if (n > 1) f = n * factorial(n - 1)
        end function
        """,
    ),
    "maths": Case(
        f"real(8) :: x, y({len(MATHS)})\nreal :: z({len(MATHS)})\n"
        f"!$omp target\n{MATHS_CALLS}\n!$omp end target",
        {"x": 0.625},
        {variable: [getattr(math, name)(0.625) for name in MATHS] for variable in "yz"},
        "generic",
    ),
    "powers and complex numbers": Case(
        """
        complex(8) :: z, w, c(5)
        real(8) :: x, y(4)
        integer :: k, m(5)
        !$omp target
        c = [z * w, z / w, w / z, -z - w, (z * 1d200) / (w * 1d200)]
        y = [x**k, x**(-k), x**x, mod(1d17, x)]
        m = [k**k, k**(-1), (-1)**(-k), k**0, modulo(-k, 3)]
        !$omp end target
        """,
        {"z": [Z.real, Z.imag], "w": [W.real, W.imag], "x": 1.5, "k": 5},
        {
            "c": [part for c in (Z * W, Z / W, W / Z, -Z - W, Z / W) for part in (c.real, c.imag)],
            "y": [1.5**5, 1.5**-5, 1.5**1.5, math.fmod(1e17, 1.5)],
            "m": [3125, 0, -1, 1, 1],
        },
        "generic",
    ),
}
