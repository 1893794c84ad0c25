"""Advice and fixes are right when followed."""

import pytest

from tests.checks.marks import diagnose, fixed

SUM = """\
program p
  use totals, only: renamed => total
  integer :: i, j, s, t, x(1000)
  x = 1
  s = 0
  {directives}
  do i = 1, 1000
    {body}
  end do
  {ends}
  print *, s, renamed
end program
module totals
  integer :: total
end module
"""
ALL = "teams distribute parallel do"


def lines(*directives):
    return "\n".join(f"!$omp {directive}" for directive in directives)


def summing(*directives, ends=(), body="s = s + x(i)"):
    return SUM.format(directives=lines(*directives), body=body, ends=lines(*ends))


def graver(folder, text):
    return [found for found in diagnose(folder, text) if found.severity != "hint"]


@pytest.mark.parametrize(
    "text",
    [
        summing(f"target {ALL} firstprivate(s)"),
        summing(f"target {ALL} firstprivate(x, s)"),
        summing(f"target {ALL} firstprivate(s)", body="if (x(i) > 0) s = max(s, x(i))"),
        summing(f"target {ALL} firstprivate(renamed)", body="renamed = renamed + x(i)"),
        summing("target teams loop firstprivate(s)"),
        summing("target", f"{ALL} firstprivate(s)", ends=["end target"]),
        summing("target teams", "distribute parallel do firstprivate(s)", ends=["end target teams"]),
        summing("target teams firstprivate(s)", "distribute parallel do", ends=["end target teams"]),
        summing(f"target {ALL} private(s)"),
        summing(f"target {ALL} shared(s)"),
        summing(f"target {ALL} shared(x, s) map(tofrom: s)"),
        summing("target teams shared(s)", "distribute parallel do shared(s)", ends=["end target teams"]),
        summing(f"target {ALL} map(renamed)", body="renamed = renamed + x(i)"),
        summing("target simd"),
        summing("target simd map(tofrom: s)"),
        summing("target map(s)", "simd", ends=["end target"]),
        summing(f"target {ALL} reduction(+: s)", body="!$omp simd\ndo j = 1, i\ns = s + x(j)\nend do"),
    ],
)
def test_a_lost_sum_gets_a_fix_that_leaves_nothing_to_say(tmp_path, text):
    assert any("`reduction(" in found.message and found.fix for found in graver(tmp_path, text))
    assert graver(tmp_path, fixed(tmp_path, text, only_safe=False)) == []


@pytest.mark.parametrize(
    "text",
    [
        summing(f"target {ALL} firstprivate(s)", body="s = s + 1; x(i) = s"),
        summing("target simd reduction(+: s)"),
        summing("target simd linear(s)", body="s = s + 1"),
        summing("target simd private(t)", body="t = 0; t = t + i; x(i) = t"),
    ],
)
def test_a_sum_that_is_used_or_combined_is_left_alone(tmp_path, text):
    assert graver(tmp_path, text) == []


def test_the_sum_into_a_firstprivate_is_fixed_in_place(tmp_path):
    assert fixed(tmp_path, summing(f"target {ALL} firstprivate(s)")) == summing(
        f"target {ALL} reduction(+: s)"
    )


NEST = """\
subroutine s(t, u, n, m)
  real :: t(n, m), u(m)
  !$omp target teams distribute parallel do private(x)
  do j = 1, {}
    do i = 2, n
      {}
    end do
  end do
end
"""
NEEDING = [
    "t(i, j) = t(i - 1, j) + t(i, j)",
    "t(i, j) = t(n - i + 1, j)",
    "if (i == 2) x = 0; x = x + t(i, j); t(i, j) = x",
    "x = t(i, j)*t(i, j); end do; u(j) = x; do i = 1, 2",
    "u(j) = u(j) + t(i, j)*t(i, j)",
    "if (t(i, j) < 0) exit; t(i, j) = 0",
]


@pytest.mark.parametrize("body", [*NEEDING, "t(i, j) = 2*t(i, j)", "x = t(i, j); t(i, j) = x*x"])
def test_only_an_independent_loop_is_to_be_shared(tmp_path, body):
    [found] = diagnose(tmp_path, NEST.format("m", body))
    assert ("innermost shared" in found.message) == (body not in NEEDING)
    short = diagnose(tmp_path, NEST.format("4", body))
    assert any("`collapse`" in found.message for found in short) == (body not in NEEDING)


def said(folder, body, code):
    text = f"program p\nreal :: a(1000), b(1000)\nb = 1\n{body}\nprint *, a\nend\n".replace("@", "!$omp ")
    return [found.message for found in diagnose(folder, text.replace("; ", "\n")) if found.code == code]


LOOP = "do i = 1, 1000; a(i) = b(i); end do"
RESIDENT = "@target data map(to: b) map(from: a); do k = 1, 50; {}; end do; @end target data"


@pytest.mark.parametrize(
    ("body", "code", "advice"),
    [
        (f"@target parallel do; {LOOP}", "idle-threads", f"write `target {ALL}`"),
        (f"@target; @parallel; @do; {LOOP}; @end parallel; @end target", "idle-threads", "in place of"),
        (
            f"@target teams; @parallel; @do; {LOOP}; @end parallel; @end target teams",
            "missing-distribute",
            "out of the `parallel`",
        ),
        (f"@target; {LOOP}; {LOOP}; @end target", "serial-kernel", "a kernel of its own"),
        (
            RESIDENT.format(f"@target update to(b); @target teams loop; {LOOP}"),
            "transfer-in-loop",
            "move this update",
        ),
        (
            RESIDENT.format(f"@target teams loop map(always, to: b); {LOOP}"),
            "transfer-in-loop",
            "remove `always`",
        ),
        ("@target; a(1001) = 0; @end target", "map-out-of-bounds", "beyond the array itself"),
        ("@target map(a(1:1000)); a(1001) = 0; @end target", "map-out-of-bounds", "beyond the array itself"),
        ("@target map(a(1:9)); a(10) = 0; @end target", "map-out-of-bounds", "widen the map"),
        ("@target; block; real w(n); w = 1; end block; @end target", "device-allocation", "stack"),
        (
            "@target; block; real, allocatable :: w(:); allocate(w(n)); end block; @end target",
            "device-allocation",
            "heap",
        ),
        (
            "@target; @simd private(x); do i = 1, 9; a(i) = x; end do; @end target",
            "uninitialized-private",
            "take it out",
        ),
        ("@target; print *, 1; write(*, *) 2; print *, 3; @end target", "device-io", "2 more"),
    ],
)
def test_the_advice_fits_the_code(tmp_path, body, code, advice):
    [message] = said(tmp_path, body, code)
    assert advice in message


def test_an_update_that_undoes_the_kernel_is_needed(tmp_path):
    kernel = "@target teams loop; do i = 1, 1000; b(i) = 2*b(i); a(i) = b(i); end do"
    assert said(tmp_path, RESIDENT.format(f"@target update to(b); {kernel}"), "transfer-in-loop") == []


@pytest.mark.parametrize(
    "directives",
    [
        ["target teams loop map(to: x)", "reduction(+: s)"],
        ["target teams loop reduction(+: s) map(to: x,", "t)"],
        ["target teams loop", "map(to: x)", "reduction(+: s)"],
        ["target teams loop reduction(+: s),", "map(to: X) ! why"],
    ],
)
def test_a_lost_ampersand_is_named_and_put_back(tmp_path, directives):
    text = summing(*directives)
    found = diagnose(tmp_path, text)
    assert len(found) == len(directives) - 1
    assert all("the line above lacks its `&`" in diagnostic.message for diagnostic in found)
    assert diagnose(tmp_path, fixed(tmp_path, text, only_safe=False)) == ()


def test_a_lost_continuation_mark_in_fixed_form(tmp_path):
    text = "      real a(9)\nc$omp target update\nc$omp to(a)\n      end\n"
    [found] = diagnose(tmp_path, text, "main.f")
    assert "column 6" in found.message


IN_TEAMS = "subroutine s(t, n); real t(n); !$omp target teams; {}; !$omp end target teams; contains; {}; end"
EACH = "do i = 2, n; t(i) = t(i) + 1; end do"


@pytest.mark.parametrize(
    ("body", "called", "advice"),
    [
        (EACH, "", "put `distribute parallel do` before it"),
        ("do i = 2, n; t(i) = t(i - 1) + 1; end do", "", "may need each other, so remove `teams`"),
        (f"do k = 1, 9; !$omp parallel do; {EACH}; end do", "", "make it a kernel of its own"),
        ("call w(t)", f"!$omp parallel do; {EACH}", "use `distribute parallel do`"),
        (
            "call w(t)",
            f"!$omp parallel; !$omp do; {EACH}; !$omp end parallel",
            "take it out of the `parallel`",
        ),
        (
            "!$omp parallel; call w(t); !$omp end parallel",
            f"!$omp do; {EACH}",
            "take it out of the `parallel`",
        ),
    ],
)
def test_distribute_is_advised_only_where_it_is_right(tmp_path, body, called, advice):
    text = IN_TEAMS.format(body, f"subroutine w(t); real t(n); {called}; end subroutine").replace("; ", "\n")
    [found] = (found for found in diagnose(tmp_path, text) if found.code == "missing-distribute")
    assert advice in found.message


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("w(1) = i; x(i) = w(1) + w(2)", "add `firstprivate(w)`"),
        ("v%a = i; x(i) = v%a + v%b", "add `firstprivate(v)`"),
        ("w = i; x(i) = w(1) + w(2)", "add `private(w)`"),
        ("w(1) = i; x(i) = sum(w)", "or `firstprivate(w)` if a part of it is set before the loop"),
    ],
)
def test_a_copy_that_is_partly_set_must_start_with_the_old_values(tmp_path, body, advice):
    declared = "type pair; integer a, b; end type; type(pair) v; integer w(2); w = 7; v = pair(1, 2); x = 1"
    text = summing(f"target {ALL}", body=body).replace("x = 1", declared).replace("; ", "\n")
    [found] = graver(tmp_path, text)
    assert found.message.endswith(advice)


def test_a_last_value_is_not_taken_for_a_sum(tmp_path):
    text = summing(f"target {ALL}", body="s = 2*x(i); x(i) = s")
    messages = " ".join(found.message for found in graver(tmp_path, text))
    assert "lastprivate(s)" in messages and "reduction" not in messages
    assert graver(tmp_path, fixed(tmp_path, text, only_safe=False)) == []
