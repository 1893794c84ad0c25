from dataclasses import replace

import pytest

from compiler_core.rewrite import fixes
from tests.checks.marks import diagnose, fixed, opened

SUM = """\
subroutine s(x, Total)
  real :: x(99)
{}
  do i = 1, 99
    Total = Total + x(i)
  end do
end subroutine
"""
LOOP = "  !$omp target teams loop"
PADDING = " if(" + ".true. .and. " * 7 + ".true.)"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{LOOP} ! why", f"{LOOP} reduction(+: Total) ! why"),
        ("\t!$OMP TARGET TEAMS LOOP", "\t!$OMP TARGET TEAMS LOOP REDUCTION(+: Total)"),
        (f"{LOOP} &\n  !$omp map(to: x)", f"{LOOP} &\n  !$omp map(to: x) reduction(+: Total)"),
        (LOOP + PADDING, f"{LOOP}{PADDING} &\n  !$omp& reduction(+: Total)"),
    ],
)
def test_a_clause_is_added_in_the_style_of_its_directive(tmp_path, before, after):
    assert fixed(tmp_path, SUM.format(before)) == SUM.format(after)


def test_fixed_form_gets_a_continuation_line(tmp_path):
    def source(directive):
        lines = SUM.format("@").splitlines()
        return "".join(f"{directive}\n" if line == "@" else f"      {line}\n" for line in lines)

    result = fixed(tmp_path, source("C$OMP TARGET TEAMS LOOP"), "a.f")
    assert result == source("C$OMP TARGET TEAMS LOOP\nC$OMP& REDUCTION(+: Total)")
    assert diagnose(tmp_path, result, "a.f") == ()


COPY = """\
#define INPUTS map(to: x, y)
program p
  real :: x(9), y(9)
  x = 1
  !$omp target {}
  y = x
  !$omp end target
  print *, y
end program
"""


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("map(to: y)", "map(tofrom: y)"),
        ("map(to: y, x)", "map(to: x) map(tofrom: y)"),
        ("map(always, to: x, y(1:9))", "map(always, to: x) map(always, tofrom: y(1:9))"),
        ("map(to: x, &\n  !$omp& y)", "map(to: x &\n  !$omp& ) map(tofrom: y)"),
        ("INPUTS", "INPUTS"),
    ],
)
def test_a_map_type_changes_for_one_item_and_never_in_a_macro(tmp_path, before, after):
    assert [diagnostic.code for diagnostic in diagnose(tmp_path, COPY.format(before), "a.F90")] == [
        "lost-device-write"
    ]
    assert fixed(tmp_path, COPY.format(before), "a.F90") == COPY.format(after)


def test_an_included_file_is_left_alone(tmp_path):
    (tmp_path / "kernel.inc").write_text(LOOP + "\n")
    [found] = diagnose(tmp_path, SUM.format("include 'kernel.inc'"))
    assert (found.code, found.fix) == ("missing-reduction", None)


def test_no_update_is_applied_over_newer_values(tmp_path):
    text = """\
subroutine s(a)
  real :: a(9)
  !$omp target data map(a)
  a(1) = 0
  !$omp target
  a(2) = 1
  !$omp end target
  print *, a(2)
  !$omp end target data
end subroutine
"""
    assert [diagnostic.code for diagnostic in diagnose(tmp_path, text)] == ["stale-host-read"]
    assert fixed(tmp_path, text) == text


TEMPORARY = """\
subroutine s(a, b, n)
  real :: a(99), b(99)
  {before}
  !$omp target
  !$omp parallel do{clause}
  do i = 1, {last}
    {first}
    b(i) = t
  end do
  {after}
  !$omp end target
  {end}
end subroutine
"""
PARTS = {"before": "", "last": "99", "first": "t = a(i)", "after": "", "end": "", "clause": ""}


@pytest.mark.parametrize(
    ("parts", "clause"),
    [
        ({}, " private(t)"),
        ({"after": "t = 0; a(1) = t"}, " private(t)"),
        ({"after": "block; real t; t = 1; end block; a(1) = t"}, " lastprivate(t)"),
        ({"after": "if (n > 0) t = 0; a(1) = t"}, " lastprivate(t)"),
        ({"after": "a(1) = t", "last": "n"}, ""),
        ({"first": "if (a(i) > 0) t = a(i); if (n > 0) a(i) = t; t = b(i)"}, ""),
        ({"first": "if (a(i) < 0) cycle; t = a(i)", "after": "a(1) = t"}, ""),
        ({"end": "print *, t"}, ""),
        ({"end": "call show; contains; subroutine show; print *, t; end subroutine"}, ""),
        ({"before": "do k = 1, n; a(k) = t", "end": "end do"}, ""),
        ({"before": "1 a(1) = t", "end": "if (a(2) > 0) go to 1"}, ""),
        ({"end": "if (a(2) > 0) go to 1; a = 0; 1 continue"}, " private(t)"),
        ({"before": "real, target :: t"}, ""),
        ({"after": "\n#ifdef LAST\na(1) = t\n#endif"}, ""),
        ({"first": "\n#ifndef OLD\nt = a(i)\n#endif"}, ""),
        ({"after": "\n#ifdef LAST\na(1) = 0 ! t\n#endif"}, " private(t)"),
    ],
)
def test_a_private_copy_is_safe_only_if_no_value_is_lost(tmp_path, parts, clause):
    text = TEMPORARY.format(**PARTS | parts)
    assert "data-race" in {found.code for found in diagnose(tmp_path, text, "a.F90")}
    assert f"parallel do{clause}\n" in fixed(tmp_path, text, "a.F90")


@pytest.mark.parametrize(
    ("directive", "is_safe"),
    [
        (f"#ifndef CPU\n{LOOP}\n#else\n!$acc parallel loop\n#endif", True),
        (f"#ifndef CPU\n{LOOP}\n#else\n!$omp parallel do\n#endif", False),
        (f"{LOOP} &\n#ifdef BIG\n!$omp& num_teams(64)\n#else\n!$omp& num_teams(2)\n#endif", False),
    ],
)
def test_a_directive_that_differs_between_builds_is_left_to_the_user(tmp_path, directive, is_safe):
    analysis, path = opened(tmp_path, SUM.format(directive), "a.F90"), tmp_path / "a.F90"
    [found] = analysis.diagnostics(path, with_fixes=True)
    assert analysis.tried_fix(path, found).is_safe == bool(analysis.safe_fixes(path)) == is_safe


@pytest.mark.parametrize(("added", "is_offered"), [(" nowait(", False), (" num_teams(2)", True)])
def test_a_trial_catches_a_bad_fix_and_leaves_no_trace(tmp_path, added, is_offered):
    text = SUM.format(LOOP)
    analysis, path = opened(tmp_path, text, "a.f90"), tmp_path / "a.f90"
    [found] = analysis.diagnostics(path, with_fixes=True)
    bad = replace(found.fix, edits=(replace(found.fix.edits[0], text=added),))
    assert analysis.tried_fix(path, replace(found, fix=bad)) == (
        replace(bad, is_safe=False) if is_offered else None
    )
    assert (analysis.text(path), analysis.diagnostics(path, with_fixes=True)) == (text, (found,))


def test_a_file_s_fixes_share_their_trials_and_a_bad_one_costs_no_other(tmp_path, monkeypatch):
    text = "".join(SUM.format(LOOP).replace("s(", f"s{n}(").replace("Total", f"t{n % 2}") for n in range(40))
    analysis, real, read = opened(tmp_path, text, "a.f90"), fixes.fix_for, []

    def spoilt(db, remedy):
        fix = real(db, remedy)
        return replace(fix, edits=(replace(fix.edits[0], text=" ("),)) if "t1" in fix.title else fix

    monkeypatch.setattr(fixes, "fix_for", spoilt)
    analysis.db.on_compute = lambda name, _: read.append(name)
    assert [fix.title for fix in analysis.safe_fixes(tmp_path / "a.f90")] == ["Add reduction(+: t0)"] * 20
    assert read.count("source_file") < 10
