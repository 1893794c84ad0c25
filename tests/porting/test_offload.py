"""The text of each kind of port, and that the result computes what the original does."""

from textwrap import dedent

import pytest

from tests.porting.generated import compare_nests
from tests.porting.porting import directives, ported, run_ours, run_with_gfortran

KERNEL = "target teams distribute parallel do"


def within(body, declarations="real :: a(n), b(n), u(n, n), s, t"):
    statements = dedent(body).strip("\n")
    return f"subroutine work(n, a, b, u, s)\n  integer :: n, i, j\n  {declarations}\n{statements}\nend\n"


def body_of(result):
    assert result.undone == []
    return result.text.splitlines()[3:-1]


def test_a_parallel_do_keeps_its_sharing_and_comments_and_loses_the_hosts_tuning(tmp_path):
    source = within("""
        !$omp parallel do default(none) shared(a, n) & ! the sum
        !$omp schedule(dynamic) private(t) reduction(+:s)
        do i = 1, n
          t = a(i)
          s = s + t
        end do
        !$omp end parallel do
    """)
    lines = body_of(ported(tmp_path, source, "parallel"))
    assert lines[0] == "! the sum" and lines[-1] == f"!$omp end {KERNEL}"
    assert directives("\n".join(lines))[0] == f"{KERNEL} private(t) reduction(+: s) map(to: a)"


def test_a_region_of_do_constructs_becomes_one_kernel_for_each(tmp_path):
    loops = "!$omp do\ndo i = 1, n\nt = i\na(i) = t\nend do\n!$omp do\ndo i = 1, n\nb(i) = a(1)\nend do"
    result = ported(tmp_path, within(f"!$omp parallel private(t)\n{loops}\n!$omp end parallel"), "parallel")
    assert directives(result.text) == [
        f"{KERNEL} private(t) map(from: a)",
        f"{KERNEL} map(to: a) map(from: b)",
    ]


@pytest.mark.parametrize(
    ("clauses", "statements", "reason"),
    [
        ("", "a(i) = a(i + 1)", "another iteration"),
        ("firstprivate(t)", "t = t + 1\na(i) = t", "earlier iteration of its thread"),
        ("ordered", "a(i) = 0", "`ordered` has no counterpart"),
        ("", "!$omp critical\ns = s + 1\n!$omp end critical", "`critical` directive"),
    ],
)
def test_a_parallel_do_is_not_taken_on_trust(tmp_path, clauses, statements, reason):
    source = within(f"t = 0\n!$omp parallel do {clauses}\ndo i = 1, n - 1\n{statements}\nend do")
    result = ported(tmp_path, source, "parallel")
    assert result.text == source and reason in result.undone[0]


def test_a_private_value_that_an_inner_loop_carries_stops_the_collapse(tmp_path):
    nest = "do j = 1, n\ndo i = 1, n\nif (i == 1) t = 0\nt = t + 1\nu(i, j) = t\nend do\nend do"
    result = ported(tmp_path, within(f"!$omp parallel do private(t)\n{nest}"), "parallel")
    assert directives(result.text) == [f"{KERNEL} private(t) map(from: u)"]


@pytest.mark.parametrize(
    ("job", "opening", "closing"),
    [
        ("parallel", "!$omp parallel do collapse(2)\ndo j = 1, n\ndo i = 1, n", "end do\nend do"),
        ("concurrent", "do concurrent (j = 1:n, i = 1:n)", "end do"),
    ],
)
def test_an_outer_loop_with_a_race_stays_on_the_host(tmp_path, job, opening, closing):
    result = ported(tmp_path, within(f"{opening}\na(i) = a(i) + u(i, j)\n{closing}"), job)
    lines = [line.strip() for line in body_of(result)]
    at = lines.index("do j = 1, n")
    assert lines[at + 1 : at + 3] == [f"!$omp {KERNEL} map(to: u) map(tofrom: a)", "do i = 1, n"]
    assert result.remarks[0].startswith("the loop over `j` stays on the host")


def test_do_concurrent_becomes_plain_loops_with_the_first_subscript_innermost(tmp_path):
    source = within("").replace("\n\n", "\n" + (
        "  cells: do concurrent (integer :: i = 1:n, j = 1:N:2, a(i) > 0) local(t)  ! all\n"
        "    t = a(i)\n"
        "    u(i, j) = t\n"
        "  end do cells\n"
    ))  # fmt: skip
    assert body_of(ported(tmp_path, source, "concurrent")) == [
        "  block",
        "    integer :: i, j",
        "    ! all",
        f"    !$omp {KERNEL} collapse(2) private(t) &",
        "    !$omp& map(to: a) map(tofrom: u)",
        "    do j = 1, N, 2",
        "      cells: do i = 1, n",
        "        if (a(i) > 0) then",
        "          t = a(i)",
        "          u(i, j) = t",
        "        end if",
        "      end do cells",
        "    end do",
        "  end block",
    ]


def test_an_array_assignment_becomes_loops_or_workdistribute(tmp_path):
    source = within("u(2:n, 3) = sqrt(a(:n - 1)) + s")
    assert [line.strip() for line in body_of(ported(tmp_path, source, "loop", "u(2"))] == [
        "block",
        "integer :: i",
        f"!$omp {KERNEL} map(to: a) map(tofrom: u)",
        "do i = 2, n",
        "u(i, 3) = sqrt(a(i - 1)) + s",
        "end do",
        "end block",
    ]
    name = "target teams workdistribute"
    newest = ported(tmp_path, source, "loop", "u(2", openmp_version="6.0")
    assert directives(newest.text) == [f"{name} map(to: a) map(tofrom: u)", f"end {name}"]
    older = ported(tmp_path, source, "loop", "u(2", openmp_version="6.0", compilers=["gfortran-12"])
    assert name not in older.text and KERNEL in older.text


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("a(2:n) = a(1:n - 1)", "another iteration"),
        ("a = a/a(1)", "another iteration"),
        ("a = b/sum(b)", "computed for every element"),
        ("a = cshift(b, 1)", "not elemental"),
        ("c = a + b", "may allocate `c` anew"),
        ("c = c(2:)", "may allocate `c` anew"),
    ],
)
def test_an_assignment_that_loops_would_change_is_left(tmp_path, statement, reason):
    source = within(statement, "real :: a(n), b(n), u, s; real, allocatable :: c(:)")
    assert reason in ported(tmp_path, source, "loop", statement).undone[0]


def test_openmp_4_5_needs_a_map_for_a_reduction(tmp_path):
    result = ported(tmp_path, within("do i = 1, n\ns = s + i\nend do"), "loop", openmp_version="4.5")
    assert directives(result.text) == [f"{KERNEL} reduction(+: s) map(tofrom: s)"]


def test_flang_gets_no_lastprivate(tmp_path):
    result = ported(tmp_path, within("do i = 1, n\ns = a(i)\nend do"), "loop", compilers=["flang-22"])
    assert "flang-22 lacks" in result.undone[0]


def test_no_kernel_is_launched_for_each_cell_of_a_grid(tmp_path):
    source = within("do i = 2, n\nt = u(i - 1, 1)\ndo j = 1, n\na(j) = t\nend do\nu(i, 1) = a(1)\nend do")
    assert ported(tmp_path, source, "loop").text == source


def test_fixed_form_upper_case_and_line_ends_are_kept(tmp_path):
    lines = [
        "      PROGRAM OLD", "      REAL Velocity(99), PRESSURE(99), TEMPERATURE(99)", "      PRESSURE = 2",
        "C     THE LOOP", "      DO 10 I = 1, 99", "         T = PRESSURE(I)", "         TEMPERATURE(I) = T",
        "   10 VELOCITY(I) = T*I", "      PRINT *, SUM(VELOCITY), TEMPERATURE(9)", "      END", "",
    ]  # fmt: skip
    result = ported(tmp_path, "\r\n".join(lines), "loop", name="a.f").text
    lines[4:4] = [
        f"!$OMP {KERNEL.upper()} PRIVATE(T) MAP(TO: PRESSURE)",
        "!$OMP& MAP(FROM: TEMPERATURE, Velocity)",
    ]
    assert result == "\r\n".join(lines)
    assert list(map(float, run_with_gfortran(tmp_path, result, "b.f"))) == [9900, 2]


def test_all_loops_means_the_outermost_parallel_ones_and_none_that_a_kernel_calls(tmp_path):
    source = dedent("""\
        module m
          real :: weight(50)
        contains
          subroutine smooth(v)
            implicit none
            real :: v(50)
            integer :: i
            do i = 1, 50
              v(i) = v(i)*weight(i)
            end do
          end subroutine
        end module
        use m
        real :: u(50, 40), low(0:3), edge(-1:2)
        u = 1; weight = 2; edge = [1, 2, 3, 4]; low = 0
        do step = 1, 3
          do j = 1, 40
            call smooth(u(:, j))
          end do
          do j = 1, 50
            weight(j) = weight(j) + j
          end do
          print *, nint(sum(u))
        end do
        do k = 0, 3
          low(k) = k
        end do
        low = low + 2*edge
        print *, nint(low)
        end
    """).replace("step", "nstep")
    result = ported(tmp_path, source, "loop")
    assert result.undone == [] and "`print` statement" in result.remarks[0]
    assert directives(result.text) == [
        "declare target(weight)", "declare target", f"{KERNEL} map(always, to: weight) map(tofrom: u)",
        f"{KERNEL} map(always, tofrom: weight)",
    ]  # fmt: skip
    both = ported(tmp_path, result.text, "loop", "low = low").text
    assert both.count(KERNEL) == 3
    assert (
        run_ours(tmp_path, both) == run_with_gfortran(tmp_path, both) == run_with_gfortran(tmp_path, source)
    )


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("pure subroutine f(a)\nreal, intent(out) :: a(99)\nLOOP\nend", "is pure"),
        ("subroutine f(a)\nreal :: a(99)\nLOOP\nend\n"
         "real :: a(99)\n!$omp parallel\ncall f(a)\n!$omp end parallel\nend", "a parallel region"),
        ("real :: a(99)\na = 1; LOOP\nend", "shares a line"),
        ("real :: a(99)\n!$omp target data map(alloc: a)\nLOOP\n!$omp end target data\nprint *, a\nend",
         "a new warning"),
    ],
)  # fmt: skip
def test_a_kernel_cannot_stand_everywhere(tmp_path, source, reason):
    result = ported(tmp_path, source.replace("LOOP", "do i = 1, 99\na(i) = 0\nend do") + "\n", "loop")
    assert reason in result.undone[0]


def test_a_variable_that_another_kernel_maps_is_not_declared_for_the_device(tmp_path):
    module = "module m\nreal :: gain\ncontains\nfunction f(i)\nf = gain*i\nend function\nend module\n"
    main = "use m\nreal :: a(99)\ndo i = 1, 99\na(i) = f(i)\nend do\n"
    kernel = "!$omp target\na = gain\n!$omp end target\nend\n"
    assert "pass it as an argument" in ported(tmp_path, module + main + kernel, "loop").undone[0]


def test_what_was_not_looked_at_is_said(tmp_path):
    source = "subroutine f\ndo i = 1,\nend do\nend\n#ifdef GPU\ndo i = 1, 99\nend do\n#endif\nend\n"
    _, [broken], [skipped] = ported(tmp_path, source, "loop")
    assert "nothing in this procedure" in broken and "the preprocessor skips" in skipped


def test_random_nests_print_what_they_did(tmp_path):
    assert compare_nests(tmp_path, 2) > 0
