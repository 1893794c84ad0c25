import re
import subprocess
import sys
from collections import Counter

import pytest

from tests.ide.project import Project, start_of

PROGRAM = """program p
  real :: u(1000), v(0:9, 3), total
  complex(8), allocatable :: w(:)
  allocate(w(50))
  «u» = 1
  total = 0
  !$omp target data map(to: u) map(alloc: v)
  do k = 1, 2
    !$omp target teams distribute parallel do reduction(+: total) map(from: w(2:6))
    do i = 1, 1000
      «u»(i) = u(i) + 1
      total = total + «v»(1, 1)*«k»
    end do
    !$omp target update from(u(1:10))
    call twice(v)
  end do
  if (total > 0) print *, «u»(20)
  !$omp end target data
  print *, «u»(20)
contains
  subroutine twice(x)
    real :: x(0:9, 3)
    !$omp target map(always, to: x)
    x = 2*x
    !$omp end target
    print *, «x»
  end subroutine
end"""


def flat(rows, depth=0, call=None):
    """A row for each item, and what a call holds on the call's line."""
    for row in rows:
        if row.rows:
            yield from flat(
                row.rows, depth + (row.kind == "loop"), call or (row if row.kind == "call" else None)
            )
        else:
            yield from (
                ((call or row).line, row.kind, *item[:2], depth, item.is_conditional) for item in row.items
            )


def events(project, line):
    return list(flat(project.ide.movement(project.path, line).rows))


def test_events_follow_the_reference_counts(tmp_path):
    assert events(Project(tmp_path, PROGRAM), 3) == [
        (4, "host-write", "u", None, 0, False),
        (4, "host-write", "total", None, 0, False),
        (6, "to", "u", "4,000", 0, False),
        (6, "alloc", "v", "120", 0, False),
        (8, "alloc", "w", "80", 1, False),
        (8, "to", "total", "4", 1, False),
        (8, "launch", "target teams distribute parallel do", None, 1, False),
        (12, "from", "w", "80", 1, False),
        (12, "from", "total", "4", 1, False),
        (13, "from", "u", "40", 1, False),
        (14, "to", "v", "120", 1, False),
        (14, "launch", "target", None, 1, False),
        (14, "host-read", "v", None, 1, False),
        (16, "host-read", "total", None, 0, False),
        (16, "host-read", "u", None, 0, True),
        (17, "release", "u", "4,000", 0, False),
        (17, "release", "v", "120", 0, False),
        (18, "host-read", "u", None, 0, False),
    ]


def test_the_copies_are_those_that_a_run_makes(tmp_path):
    project = Project(tmp_path, PROGRAM)
    project.path.write_text(project.analysis.text(project.path))
    command = [sys.executable, "-m", "omp_lsp", "run", project.path, "--trace", "--device", "cpu"]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    expected = Counter()
    for _, kind, _, size, depth, _ in events(project, 3):
        if kind in ("to", "from"):
            expected[kind, size.replace(",", "")] += 2**depth
    assert (
        Counter(re.findall(r"copy (to|from) device: .*, (\d+) bytes", trace.replace(",000", "000")))
        == expected
    )


STEPS = """program p
  real :: u(100, 2), v(100)
  !$omp target data map(v)
  do k = 1, 9
    call advance(u(:, 1), v, .true.)
    call write_out(k)
  end do
  !$omp end target data
contains
  subroutine advance(x, y, is_first)
    real :: x(100), y(100)
    logical :: is_first
    if (is_first) then
      !$omp target map(x, y)
      x = x + y
      !$omp end target
    else
      !$omp target update from(y)
    end if
  end subroutine
end"""


def test_a_call_shows_what_its_callee_does_for_that_caller(tmp_path):
    assert [event[:5] for event in events(Project(tmp_path, STEPS), 0)] == [
        (2, "to", "v", "400", 0),
        (4, "to", "u", "400", 1),
        (4, "launch", "target", None, 1),
        (4, "from", "u", "400", 1),
        (5, "unfollowed", "write_out", None, 1),
        (7, "from", "v", "400", 0),
    ]


def test_a_large_picture_draws_a_repeated_call_once_and_still_counts_it(tmp_path):
    text = "real u(9)\ncall s30(u)\ncall s30(u)\nend\n"
    text += "subroutine s0(u)\nreal u(9)\n!$omp target\nu = 1\n!$omp end target\nend\n"
    text += "".join(
        f"subroutine s{n + 1}(u)\nreal u(9)\n" + f"call s{n}(u)\n" * 3 + "end\n" for n in range(30)
    )
    project = Project(tmp_path, text)
    first, second = project.ide.movement(project.path, 0).rows
    assert [(row.inside.launches, len(row.rows)) for row in (first, second)] == [(3**30, 3), (3**30, 0)]
    assert second.items[0].note == "the same as an earlier call"
    assert [event[1] for event in flat([first]) if event[1] != "call"] == ["to", "launch", "from"]


def test_a_picture_says_where_it_stops(tmp_path, monkeypatch):
    monkeypatch.setattr("compiler_core.ide.kernels.movement.MOST_ROWS", 2)
    project = Project(tmp_path, "real u(9); " + "!$omp target; u = 1; !$omp end target; " * 3 + "end")
    *rows, last = project.ide.movement(project.path, 0).rows
    assert (len(rows), last.kind, last.line, last.items[0].name) == (6, "unfollowed", 7, "the rest")


LOOPS = """program p
  real :: a(99), b(99), c(99)
  a = 0; b = 0; c = 0
  do k = 1, 9
    call step(a, b)
  end do
  do m = 1, 9
    c(m) = m
    !$omp target map(to: c) map(tofrom: a)
    a = a + c
    !$omp end target
    print *, a
  end do
contains
  subroutine step(x, y)
    real :: x(99), y(99)
    !$omp target map(x, y)
    x = x + y
    !$omp end target
    x(1) = 0
  end subroutine
end"""


def test_loops_and_calls_hold_their_rows_and_needless_copies_are_marked(tmp_path):
    def wasted(row):
        return row.kind, {item.name: item.waste for item in row.items}

    project = Project(tmp_path, LOOPS)
    _, first, second = project.ide.movement(project.path, 0).rows
    assert [(row.kind, row.items[0].name) for row in (first, second)] == [
        ("loop", "do k = 1, 9"),
        ("loop", "do m = 1, 9"),
    ]
    [call] = first.rows
    assert (call.kind, call.line, call.inside[:3]) == ("call", 6, (1, 4, 2))
    assert [row.line for row in call.rows] == [18, 18, 20]
    assert [wasted(row) for row in call.rows if row.kind in ("to", "from")] == [
        ("to", {"a": None, "b": "the same on every pass of a loop"}),
        ("from", {"a": None, "b": "unchanged on the device"}),
    ]
    assert second.inside.needless == 0


def test_a_copy_is_needless_only_through_the_call_that_repeats_it(tmp_path):
    def repeated(call):
        return [item.name for row in call.rows if row.kind == "to" for item in row.items if item.waste]

    once = "  call step(a, b)\n"
    project = Project(tmp_path, LOOPS.replace("  do k", f"{once}  do k").replace("  do m", f"{once}  do m"))
    _, before, loop, after, _ = project.ide.movement(project.path, 0).rows
    assert list(map(repeated, (before, *loop.rows, after))) == [[], ["b"], []]
    assert repeated(project.ide.movement(project.path, 18)) == ["y"]


def test_data_that_every_caller_has_mapped_is_not_copied(tmp_path):
    project = Project(tmp_path, STEPS)
    traffic = project.ide.launch(project.path, 13).traffic
    assert [(traffic[name].inward[0].kind, traffic[name].inward[0].note) for name in "xy"] == [
        ("to", None),
        (None, "every caller has mapped it"),
    ]


def test_a_hover_says_where_a_variable_was_lost(tmp_path):
    project = Project(
        tmp_path, "real u(9)\n!$omp target data map(«u»)\ncall in_c(u)\n!$omp end target data\nend"
    )
    said = project.ide.describe(start_of(project.marks[0])).offload
    assert (
        said[-1] == "It is not fully checked: at line 3, `u` is passed to `in_c`, whose source was not found."
    )


def test_a_hover_says_which_copy_is_current(tmp_path):
    project = Project(tmp_path, PROGRAM)
    said = [project.ide.describe(start_of(span)).offload for span in project.marks]
    device = "only the device's copy is current (line 9 changed it)"
    assert [
        [sentence for sentence in sentences if not sentence.startswith("In the")] for sentences in said
    ] == [
        ["Before this statement, it is only on the host."],
        [
            "When the kernel starts, both copies are current, as far as can be told;"
            f" on other passes or paths, {device}."
        ],
        [
            "When the kernel starts, only the host's copy is current (line 7 left the device's copy without a"
            " value); on other passes or paths, only the device's copy is current (line 15 changed it)."
        ],
        [],
        [f"Before this statement, {device}."],
        ["Before this statement, the host's copy is stale (line 9 changed it on the device only)."],
        ["Before this statement, only the device's copy is current (line 23 changed it)."],
    ]


@pytest.mark.parametrize(
    ("declaration", "item", "size"),
    [
        ("real(8) :: a(0:n + 1, m)", "a", "8*(n + 2)*m"),
        ("integer(2) :: a(n, m)", "a(:, 2)", "2*n"),
        ("real :: a(:, :)", "a", "4*size(a)"),
        ("real :: a(:)", "a(2:)", "4*size(a(2:))"),
        ("real :: a(*)", "a(m:n)", "4*(n - m + 1)"),
        ("character(3) :: a(5)", "a", "15"),
        ("character(*) :: a", "a", "sizeof(a)"),
        ("type t; sequence; real :: x(7); end type; type(t) :: a", "a%x", "28"),
        ("type t; real(8) :: x; integer :: k; end type; type(t) :: a(n)", "a", "16*n"),
        ("type t; real, allocatable :: x(:); end type; type(t) :: a", "a", "sizeof(a)"),
    ],
)
def test_bytes_are_symbolic_where_they_must_be(tmp_path, declaration, item, size):
    project = Project(
        tmp_path, f"subroutine s(a, n, m); {declaration}; !$omp target enter data map(to: {item}); end"
    )
    (row,) = project.ide.movement(project.path, 0).rows
    assert (row.kind, row.items[0].bytes, row.items[0].note) == ("to", size, "unless a caller has mapped it")


@pytest.mark.parametrize(
    "directive", ["update from(a)", "exit data map(from: a)", "exit data map(from: a) if(c)"]
)
def test_what_cannot_be_followed_is_conditional(tmp_path, directive):
    project = Project(
        tmp_path, f"subroutine s(a, c); logical c; real a(4), b(4); !$omp target {directive}; end"
    )
    assert [event[1:2] + event[3:] for event in events(project, 0)] == [("from", "16", 0, True)]


@pytest.mark.parametrize(
    ("directives", "expected"),
    [
        ("target", ("1", "1, unless a call starts more", None)),
        ("target parallel do num_threads(m)", ("1", "m", "(n + 1)/2")),
        (
            "target; !$omp teams distribute parallel do collapse(2) thread_limit(64)",
            ("automatic", "at most 64", "10*((n + 1)/2)"),
        ),
        ("target teams loop num_teams(2*m)", ("2*m", "automatic", "(n + 1)/2")),
    ],
)
def test_the_launch_and_the_calls(tmp_path, directives, expected):
    end = "" if directives.startswith("target ") else "!$omp end target; "
    project = Project(
        tmp_path,
        f"!$omp {directives}; do i = 1, n, 2; do j = 9, 0, -1; call f(sqrt(x)); end do; end do;"
        f" {end}contains; subroutine f(x); call g(x); call f(x); end subroutine; end",
    )
    launch = project.ide.launch(project.path, 0)
    assert (*(" ".join(count).strip() for count in launch[:2]), launch.iterations, launch.calls) == (
        *expected,
        ["f", "g"],
    )
