"""Programs that look safe to port, because what makes them unsafe is in a declaration or far away."""

import pytest

from tests.porting.porting import directives, ported

KERNEL = "target teams distribute parallel do"
STEP = f"!$omp {KERNEL}; do i = 1, 8; u(i) = u(i) + 1; end do"
FILL = "do i = 1, n @; a(i) = 1; end do"
CALLING = "subroutine f(a); real a(99); do i = 1, 99 @; call g(a(i)); end do; end subroutine"
MODULE = (
    "module m; real u(8); {}; contains; {}; end; use m; u = 1; do n = 1, 3 @; " + STEP + "; {}; end do; end"
)


def port(tmp_path, source, job):
    """The line to port ends in `@`."""
    return ported(tmp_path, source.replace("; ", "\n").replace("@", "! here") + "\n", job, "! here")


RESHAPING = (
    "module m; contains; subroutine g(v, k, n); real v(n, *); v(1, k) = 1; end; end; use m; real a(9, 99); "
    "do i = 1, 99 @; call g(a, i, {}); a(1, i) = 2; end do; end"
)
CLAUSES = {
    RESHAPING.format(9): "map(tofrom: a)",
    # The bounds of `a` are not what they seem, so the loop may set only a part of it.
    f"subroutine f(a, n); real a(n); call g(2); contains; subroutine g(n); {FILL}; end; end":
        "map(tofrom: a)",
    f"subroutine f(a, n); real a(n); n = n/2; call g; contains; subroutine g; integer i; {FILL}; end; end":
        "map(tofrom: a)",
    "module m; integer n; contains; subroutine halve; n = n/2; end; "
    f"subroutine f(a); real a(n); call halve; {FILL}; end; end": "map(tofrom: a)",
    f"subroutine f(a, n); allocatable a(:); if (.not. allocated(a)) allocate(a(n)); {FILL}; end":
        "map(tofrom: a)",
    f"subroutine f(n); allocatable a(:); allocate(a(n)); call g; {FILL}; "
    "contains; subroutine g; deallocate(a); allocate(a(2*n)); end; end": "map(tofrom: a)",
    f"subroutine f(b, n); allocatable a(:); real b(:); allocate(a(n)); a = b; {FILL}; end": "map(tofrom: a)",
    f"subroutine f(a, n); allocatable a(:); allocate(a(n)); {FILL}; end": "map(from: a)",
    "subroutine f(a); real a(99); associate (x => a); do i = 1, 50 @; x(i) = a(i); end do; "
    "end associate; end": "map(tofrom: a)",
    f"module m; integer c; contains; subroutine g(x); real w(c); w = 1; x = sum(w); end; {CALLING}; end":
        "map(always, to: c) map(from: a)",
    "real a(99); do k = 1, 3; #ifdef DEBUG; print *, t; #endif; do i = 1, 99 @; t = i; a(i) = t; end do; "
    "end do; end": "lastprivate(t) map(from: a)",
}  # fmt: skip

SHARING = {
    "real a(99); !$omp parallel do default(private) shared(a) @; do i = 1, 99; t = i; a(i) = t; end do; "
    "print *, t; end": "private(t) map(from: a)",
    "real a(9, 9); !$omp parallel do lastprivate(t) @; do j = 1, 9; do i = 1, 9; if (i == 1) t = j; "
    "a(i, j) = 0; end do; end do; end": "lastprivate(t) map(from: a)",
}  # fmt: skip

COPY = "subroutine f(n, a, b, d); real a(n), b(n), d(n); do i = 1, n @; {}; end do; end; real u(99), d(98); "
LEFT = {
    RESHAPING.format(3): "may write the same",
    "subroutine f(a, idx); real a(99); integer idx(50); do i = 1, 50 @; associate (k => idx(i)); "
    "a(i + k) = i; end associate; end do; end": "may write the same",
    COPY.format("d(i) = a(i) - b(i)") + "call f(98, u(2:), u(:98), d); end": "may overlap in part",
    COPY.format("a(i) = b(i)") + "call f(98, u(2), u(1), d); end": "may share storage",
    "module m; real u(99); contains; subroutine f(a); real a(99); do i = 2, 99 @; a(i) = u(i - 1); end do; "
    "end; subroutine g(b); real b(99); call f(b); end; end; use m; call g(u); end": "one array for both",
    "real, target :: u(99); real d(98); real, pointer :: p(:), q(:); p => u(2:); q => u(:98); "
    "do i = 1, 98 @; d(i) = p(i) - q(i); end do; end": "may overlap in part",
    "common /c/ x(10), y(99); real a(109); equivalence (a, x); do i = 1, 99 @; a(i) = y(i); end do; end":
        "may share storage",
    f"subroutine g(x); save; t = x; x = t; end; {CALLING}": "`t` is saved",
    "module m; type t; real x; contains; final :: z; end type; contains; subroutine z(o); type(t) o; end; "
    f"subroutine g(x); type(t) o; o%x = 1; x = o%x; end; {CALLING}; end": "a final procedure",
    f"subroutine f(a, n); real a(99); {FILL}; end; real a(99); !$omp target enter data map(alloc: a); "
    "call f(a, 50); !$omp target update to(a); end": "on the device already",
    "real a(9, 9); forall (j = 1:9); a(:, j) = 1 @; end forall; end": "no directive may stand",
    "real a(9); size = 2; a = size @; end": "which a variable hides",
}  # fmt: skip

SHOW = "subroutine s; print *, u; end"
SKIPPED = "#ifdef DEBUG; {}; #endif"
NOT_KEPT = {
    f"allocatable u(:); allocatable v(:); allocate(u(8)); do n = 1, 3 @; {STEP}; u = v; end do; end":
        "may allocate it anew",
    MODULE.format("", f"subroutine s; {STEP}; end; subroutine t(p); external p; call p; end", "call t(s)"):
        "may launch kernels",
    MODULE.format(
        "interface operator(.at.); module procedure s; end interface",
        "function s(i); intent(in) i; s = u(i); end", "print *, .at. n",
    ): "where no call names it",
    MODULE.format("", "subroutine s; real w(int(u(1))); print *, size(w); end", "call s"): "bounds of `w`",
    MODULE.format("", SHOW, SKIPPED.format("call s")): "the preprocessor skips",
    MODULE.format("", f"subroutine s; {SKIPPED.format('print *, u')}; end", "call s"):
        "the preprocessor skips",
    MODULE.format("", f"subroutine s(v); real v(8); {SKIPPED.format('print *, v')}; end", "call s(u)"):
        "the preprocessor skips",
    f"subroutine s(u, b); real u(8), b(8); do n = 1, 3 @; {STEP}; print *, b; end do; end; "
    "real w(8); call s(w, w); end": "one array for it and for `b`",
    "use mpi; real u(8); call mpi_send_init(u, 8, mpi_real, 0, 0, mpi_comm_world, k, ie); "
    f"do n = 1, 3 @; {STEP}; call mpi_start(k, ie); end do; end": "its address is kept",
    "use mpi; real u(8); call mpi_irecv(u, 8, mpi_real, 0, 0, mpi_comm_world, k, ie); "
    f"do n = 1, 3 @; call mpi_wait(k, mpi_status_ignore, ie); {STEP}; end do; end": "still be under way",
    "use iso_c_binding; real, target :: u(8); type(c_ptr) p; p = c_loc(u); "
    f"do n = 1, 3 @; {STEP}; call show(p); end do; end": "its address is kept",
}  # fmt: skip


@pytest.mark.parametrize(("source", "clauses"), [*CLAUSES.items(), *SHARING.items()])
def test_the_clauses_keep_what_the_loop_does(tmp_path, source, clauses):
    text, undone, _ = port(tmp_path, source, "parallel" if source in SHARING else "loop")
    assert (undone, directives(text)[-1]) == ([], f"{KERNEL} {clauses}")


@pytest.mark.parametrize("source", LEFT)
def test_a_loop_is_left(tmp_path, source):
    text, [reason], _ = port(tmp_path, source, "loop")
    assert KERNEL not in text and LEFT[source] in reason


@pytest.mark.parametrize("source", NOT_KEPT)
def test_an_array_with_a_hidden_use_is_not_kept(tmp_path, source):
    text, [reason], _ = port(tmp_path, source, "data")
    assert "target data" not in text and NOT_KEPT[source] in reason


def test_a_negative_bound_is_put_in_parentheses(tmp_path):
    source = "subroutine f(a, b, k); real a(-1:), b(:); a = b(k:) @; end"
    assert "a(i) = b(i - (-1) + k)" in port(tmp_path, source, "loop").text


def test_the_first_line_of_a_file_can_go(tmp_path):
    loop = "!$omp do reduction(+: k); do i = 1, 99 @; k = k + 1; end do"
    text = port(tmp_path, f"!$omp parallel; {loop}; !$omp end parallel; end", "parallel").text
    assert text.startswith(f"!$omp {KERNEL} reduction(+: k)\n") and text.endswith("end do\nend\n")


@pytest.mark.parametrize(
    ("job", "statements"),
    [("loop", "!$ a = 1 @"), ("concurrent", "!$ do concurrent (i = 1:9) @; !$ a(i) = 1; !$ end do")],
)
def test_a_line_for_openmp_builds_is_not_rewritten_for_all(tmp_path, job, statements):
    text, [reason], _ = port(tmp_path, f"real a(9); {statements}; end", job)
    assert KERNEL not in text and "only OpenMP builds" in reason


def test_declare_target_follows_implicit_none_and_stays_out_of_included_files(tmp_path):
    callee = "subroutine g(x); implicit none; real x; x = 1; end"
    assert "none\n!$omp declare target\n" in port(tmp_path, f"{callee}; {CALLING}", "loop").text
    (tmp_path / "ported/g.inc").write_text(callee.replace("; ", "\n"))
    text, [reason], _ = port(tmp_path, f"module m; contains; include 'g.inc'; {CALLING}; end", "loop")
    assert "!$omp" not in text and "in an included file" in reason
