"""Which nests are parallel, and the directive that each gets."""

import re

import pytest

from tests.porting.porting import directives, ported

DECLARATIONS = """\
module tables
  real :: gain, scratch
contains
  subroutine square(x, y)
    real :: x, y
    y = x*x
  end subroutine
  subroutine perhaps(x, y)
    real :: x, y
    if (x > 0) y = x
  end subroutine
  subroutine column(v)
    real :: v(:)
    v = v + 1
  end subroutine
  real function scaled(x)
    scaled = gain*x
  end function
  real function through(x)
    scratch = x
    through = scratch
  end function
  real function counting(x)
    integer :: calls = 0
    calls = calls + 1
    counting = x
  end function
end module
subroutine work(n, a, b, u, v, s, idx, x, p, q, z)
  use tables
  type grid
    real, allocatable :: f(:), g(:)
    real :: h
  end type
  integer :: n, idx(n), i, j, k, m
  real :: a(n), b(n), u(n, n), v(n, n), s, t, w(4), line(n), x(*), z(:)
  real, pointer :: p(:), q(:)
  logical :: found
  type(grid) :: mesh
"""


def port(tmp_path, body):
    statements = "\n".join(part.strip() for part in body.split(";"))
    return ported(tmp_path, f"{DECLARATIONS}{statements}\nend subroutine\n", "loop", statements)


PARALLEL = {
    "do i = 1, n; a(i) = b(i); end do": "map(to: b) map(from: a)",
    "do i = 2, n; a(i) = b(i); end do": "map(to: b) map(tofrom: a)",
    "do i = 1, n; if (b(i) > 0) a(i) = 1; end do": "map(to: b) map(tofrom: a)",
    "do i = 1, size(z); z(i) = 1; end do": "map(from: z)",
    "do j = 1, n; do i = 1, n; t = v(i, j); u(i, j) = t; end do; end do":
        "collapse(2) private(t) map(to: v) map(from: u)",
    "do j = 1, n; do i = 2, n; u(i, j) = u(i - 1, j); end do; end do": "map(tofrom: u)",
    "do j = 1, n; do i = 1, j; u(i, j) = 0; end do; end do": "map(tofrom: u)",
    "do j = 1, n; do i = 1, n; if (u(i, j) > 0) exit; u(i, j) = 1; end do; end do": "map(tofrom: u)",
    "do j = 1, m; do i = 1, k; a(i + k*(j - 1)) = 0; end do; end do": "collapse(2) map(tofrom: a)",
    "do j = 1, n, m; do i = j, min(n, j + m - 1); a(i) = 0; end do; end do": "map(tofrom: a)",
    "do i = 1, n; #if 0; print *, i; #endif; a(i) = 0; end do": "map(from: a)",
    "do i = 2, n, 2; a(i) = a(i - 1); end do": "map(tofrom: a)",
    "do i = 1, m; a(i) = a(i + m); end do": "map(tofrom: a)",
    "do i = 1, n; a(i) = 1; if (i == m) a(m) = 2; end do": "map(from: a)",
    "do i = 1, n; s = s + a(i); t = max(t, b(i)); end do": "reduction(+: s) reduction(max: t) map(to: a, b)",
    "do i = 1, n; if (a(i) < s) s = a(i); end do": "reduction(min: s) map(to: a)",
    "do i = 1, n; if (a(i) < 0) found = .true.; end do": "reduction(.or.: found) map(to: a)",
    "do i = 1, n; w(idx(i)) = w(idx(i)) + 1; end do": "reduction(+: w) map(to: idx)",
    "do i = 1, n; t = a(i); b(i) = t; end do; print *, t": "lastprivate(t) map(to: a) map(from: b)",
    "do i = 1, n; w(1) = 0; do k = 2, 4; w(k) = w(k - 1); end do; a(i) = w(idx(i)); end do":
        "private(w) map(to: idx) map(from: a)",
    "do j = 1, n; do i = 1, m; line(i) = j; end do; u(1:m, j) = line(1:m); end do":
        "private(line) map(tofrom: u)",
    "do i = 1, n; call square(a(i), t); a(i) = t; end do": "private(t) map(tofrom: a)",
    "do j = 1, n; call column(u(:, j)); end do": "map(tofrom: u)",
    "do i = 1, n; a(i) = scaled(1.0); end do": "map(always, to: gain) map(from: a)",
    "do i = 2, n; a(i) = x(i - 1) + x(i); end do": "map(to: x(1:n)) map(tofrom: a)",
    "do i = 1, n; mesh%f(i) = mesh%h*size(mesh%g); end do":
        "map(to: mesh%h) map(tofrom: mesh%f) map(alloc: mesh%g)",
    "do 10 i = 1, n; t = 1; if (a(i) > 0) goto 10; a(i) = t; 10 continue": "private(t) map(tofrom: a)",
    "do i = 1, n ! omp-lsp: ignore[loop-carried-dependence]; a(idx(i)) = 0; end do":
        "map(to: idx) map(tofrom: a)",
}  # fmt: skip

SERIAL = {
    "do i = 2, n; a(i) = a(i - 1); end do":
        r"`a\(i\)` may write what another iteration over `i` reads as `a\(i - 1\)`",
    "do i = 1, n; a(idx(i)) = 0; end do": r"may write the same `a\(idx\(i\)\)`",
    "do i = 1, n; a(i) = a(m); end do": "another iteration",
    "do j = 1, m; do i = 0, k; a(i + k*j) = j; end do; end do": "may write the same",
    "do j = 1, n, m; do i = j, min(n, j + m); a(i) = j; end do; end do": "may write the same",
    "do i = 1, n; m = m + 1; a(m) = 0; end do": "`m` may have its value from an earlier iteration",
    "do i = 1, n; if (a(i) > 0) t = 1; b(i) = t; end do": "`t` may have its value",
    "do i = 1, n; do k = 1, m; t = 1; end do; b(i) = t; end do": "`t` may have its value",
    "do i = 1, n; call perhaps(a(i), t); b(i) = t; end do": "`t` may have its value",
    "do i = 1, n; w(1:3) = i; a(i) = w(4); w(4) = 1; end do": "may write the same",
    "do i = 1, n; where (b(1:4) > i) w = 1; a(i) = w(1); end do": "may write the same",
    "do i = 1, n; w = i; a(i) = w(1); end do; print *, w": "may write the same",
    "do i = 1, n; s = s + a(i); b(i) = s; end do": "`s` may have its value",
    "do i = 1, n; m = m + a(i); end do": "`m` may have its value",
    "do i = 1, n; if (a(i) > 0) m = i; end do; print *, m": "leaves in `m` may be needed here",
    "do i = 1, n; if (a(i) > 0) s = i; end do": "leaves in `s` may be needed elsewhere",
    "do i = 1, n; a(i) = 0; end do; print *, i": "leaves in `i` may be needed here",
    "do i = 1, n; if (a(i) > 0) exit; a(i) = 1; end do": "leaves the loop",
    "do i = 1, n; if (a(i) > 0) return; end do": "leaves the loop",
    "do i = 1, n; print *, i; end do": "`print` statement belongs on the host",
    "do i = 1, n; call random_number(a(i)); end do": "`random_number` belongs on the host",
    "do i = 1, n; call elsewhere(a(i)); end do": "`elsewhere`, whose source was not found",
    "do i = 1, n; a(i) = through(1.0); end do": "`through` uses `scratch` itself",
    "do i = 1, n; a(i) = counting(1.0); end do": "`calls` is saved",
    "do i = 1, n; p(i) = q(i); end do": "`p` and `q` may share storage",
    "do i = 1, n; a(i) = x(idx(i)); end do": "`x` has an assumed size",
    "do while (s > 0); s = s - 1; end do": "number of iterations is not known",
    "do i = 1, n; #ifdef OTHER; a(i) = a(1); #endif; a(i) = 0; end do": "the preprocessor skips this line",
}  # fmt: skip


@pytest.mark.parametrize("body", PARALLEL)
def test_a_parallel_nest_gets_the_least_clauses(tmp_path, body):
    text, undone, _ = port(tmp_path, body)
    assert undone == []
    assert directives(text)[-1] == f"target teams distribute parallel do {PARALLEL[body]}"


@pytest.mark.parametrize("body", SERIAL)
def test_any_other_is_left_with_its_reason(tmp_path, body):
    text, [reason], _ = port(tmp_path, body)
    assert "!$omp" not in text and re.search(SERIAL[body], reason), reason


def test_one_array_that_is_passed_for_two_dummies_is_one_array(tmp_path):
    source = "subroutine shift(a, b)\nreal :: a(9), b(9)\ndo i = 2, 9\na(i) = b(i - 1)\nend do\nend\n"
    assert not ported(tmp_path, source, "loop", "do i").undone
    [reason] = ported(tmp_path, f"{source}real :: u(9)\ncall shift(u, u)\nend\n", "loop", "do i").undone
    assert "a call passes one array for both" in reason
