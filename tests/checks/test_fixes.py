import pytest

from tests.checks.marks import diagnose, fixed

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
        return "".join(f"{directive}\n" if each == "@" else f"      {each}\n" for each in lines)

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
    assert [each.code for each in diagnose(tmp_path, COPY.format(before), "a.F90")] == ["lost-device-write"]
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
    assert [each.code for each in diagnose(tmp_path, text)] == ["stale-host-read"]
    assert fixed(tmp_path, text) == text
