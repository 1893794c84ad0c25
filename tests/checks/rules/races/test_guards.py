"""Conditions that leave a write to one iteration, and those that leave it to several."""

import pytest

from tests.checks.marks import diagnose

KERNEL = """\
subroutine s(w, x, n, m)
  integer, parameter :: last = 4
  real :: w(n, m), x(n)
  logical :: is_last
  !$omp target teams distribute parallel do collapse(2) private(is_last, next)
  do j = 1, m
    do k = 1, {end}
      {body}
    end do
  end do
end
"""
ONCE = [
    "if (k == END) @",
    "if (k /= END) then; else; @; end if",
    "if (k < END) then; else; @; end if",
    "if (k /= END) then; else if (x(j) > 0) then; @; end if",
    "if (.not. (k /= END)) @",
    "if (k >= END) @",
    "if (k < 2 .and. x(j) > 0) @",
    "if (k + 1 == END) @",
    "if (k > 1 .and. k < 3) @",
    "if (k /= END) cycle; @",
    "if (k > 1) cycle; @",
    "if (k /= END .or. x(j) > 0) then; cycle; end if; @",
    "next = k + 1; if (next == END) @",
    "is_last = k == END; if (is_last) @",
    "is_last = .false.; if (k == END) is_last = .true.; if (is_last) @",
    "associate (row => k); if (row == END) @; end associate",
    "select case (k); case (2); @; end select",
    "select case (k); case (:1); @; end select",
    "select case (k); case (2:); case default; @; end select",
]
SEVERAL = [
    "if (k /= END) @",
    "if (k == END) then; else; @; end if",
    "if (k < END) @",
    "if (k == END) cycle; @",
    "if (j == 1) @",
    "if (x(k) == 0) @",
    "is_last = x(k) > 0; if (is_last) @",
    "@; if (k /= END) cycle",
    "select case (k); case (1:3); @; end select",
    "select case (k); case (1); case default; @; end select",
]


def codes(folder, guard, end, statement="w(1, j) = w(1, j) + 1"):
    body = guard.replace("END", end).replace("@", statement).replace("; ", "\n")
    return [
        found.code
        for found in diagnose(folder, KERNEL.format(end=end, body=body))
        if found.severity != "hint"
    ]


@pytest.mark.parametrize("end", ["last", "n"])
@pytest.mark.parametrize("guard", ONCE)
def test_one_iteration_does_not_race(tmp_path, guard, end):
    assert codes(tmp_path, guard, end) == []


@pytest.mark.parametrize("end", ["last", "n"])
@pytest.mark.parametrize("guard", SEVERAL)
def test_several_iterations_do(tmp_path, guard, end):
    assert codes(tmp_path, guard, end) == ["missing-reduction"]


def test_a_default_case_may_be_left_with_one_value(tmp_path):
    assert codes(tmp_path, "select case (k); case (1, 2, 4); case default; @; end select", "last") == []


def test_one_iteration_depends_on_no_other(tmp_path):
    shift = "w(k, j) = w(k - 1, j)"
    assert codes(tmp_path, "if (k >= END) @", "n", shift) == []
    assert codes(tmp_path, "if (k > 1) @", "n", shift) == ["loop-carried-dependence"]
