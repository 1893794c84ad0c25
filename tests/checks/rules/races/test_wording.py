"""How grave a race is, where it stands and what it advises."""

from pathlib import Path

import pytest

from tests.checks.marks import diagnose


def races_in(folder, case):
    found = diagnose(folder, (Path(__file__).parent / f"{case}.f90").read_text())
    return [race for race in found if race.code in ("data-race", "loop-carried-dependence")]


@pytest.mark.parametrize(
    ("case", "severities"),
    [
        ("cloud_in_cell_deposit", ["hint"]),
        ("index_of_any_bad_cell", ["hint"]),
        ("recurrence_under_a_mask", ["warning", "hint"]),
        ("location_of_a_minimum_in_a_grid", ["warning"]),
        ("work_column_between_two_levels", ["warning"]),
    ],
)
def test_a_race_that_only_some_data_shows_is_a_hint(tmp_path, case, severities):
    assert [race.severity for race in races_in(tmp_path, case)] == severities


def test_a_race_in_a_callee_is_told_in_the_names_of_the_kernel(tmp_path):
    [race] = races_in(tmp_path, "recurrence_over_levels_in_a_callee")
    assert "`pressure(:, iz)`" in race.message and "`pressure(:, max(iz - 1, 1))`" in race.message
    assert 6 in [note.span.line for note in race.related]


@pytest.mark.parametrize(("after", "clause"), [("a(1) = t", "lastprivate(t)"), ("", "private")])
def test_the_message_names_the_clause_that_the_fix_adds(tmp_path, after, clause):
    loop = "!$omp parallel do\ndo i = 1, 9\nt = a(i)\na(i) = t*t\nend do"
    text = f"subroutine s(a)\nreal a(9)\n!$omp target\n{loop}\n{after}\n!$omp end target\nend\n"
    [race] = (found for found in diagnose(tmp_path, text) if found.code == "data-race")
    assert f"`{clause}`" in race.message
    assert race.fix.edits[0].text.strip().startswith(clause)
