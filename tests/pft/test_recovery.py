import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compiler_core.pft.outline import unit_statements
from compiler_core.pft.printer import format_unit
from compiler_core.source.reader import source_file
from tests.pft.helpers import EVERY_CONSTRUCT, File

LINES = EVERY_CONSTRUCT.splitlines()


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("subroutine s; do i=1,2; end", 2, "this `do` has no `end do`"),
        ("subroutine s; if (a) then; do; end if; end", 3, "this `do` has no `end do`"),
        ("subroutine s; a: do; do; end do a; end", 3, "this `do` has no `end do`"),
        ("subroutine s; do 5 i=1,2; end", 2, "this `do` has no statement labelled 5 to end it"),
        ("subroutine s; 5 x=1; 05 end", 3, "an earlier statement has the label 5 too"),
        (
            "subroutine s; 5 format(i2); block; 5 end block; end",
            4,
            "an earlier statement has the label 5 too",
        ),
        ("subroutine s; do; end; end subroutine", 3, "this `end` should be `end do`"),
        ("subroutine s; a: do; end do; end", 3, "this should be `end do a`"),
        ("subroutine s; x=1; end if; end", 3, "this `end if` has no `if` to close"),
        ("subroutine s; x=1; else; end", 3, "this `else` is outside any `if` construct"),
        (
            "subroutine s; x=1; real y; end",
            3,
            "this declaration must come before the first executable statement",
        ),
        ("subroutine s; x=1; subroutine t; end", 1, "this `subroutine` has no `end subroutine`"),
        ("subroutine s; end function", 2, "this should be `end subroutine s`"),
        ("module m; subroutine s; end; end", 1, "this `module` needs `contains` before its procedures"),
        ("module m; type t; real x; end module", 2, "this `type` has no `end type`"),
        ("subroutine s; !$omp target; x=1; end", 2, "this `!$omp target` has no `!$omp end target`"),
        ("subroutine s; !$omp do; x=1; end", 2, "this `!$omp do` needs a `do` loop right after it"),
    ],
)
def test_message(tmp_path, source, line, message):
    assert File(tmp_path, source.replace("; ", "\n")).problems() == [(line, message)]


@pytest.mark.parametrize(
    "source",
    [
        "subroutine s; 5 x=1; contains; subroutine t; 5 x=2; end subroutine; end",
        "subroutine s; interface; subroutine t; 5 end; end interface; 5 end",
        "subroutine s; type t; 5 integer i; 6 end type; 5 x=1; 6 end",
        "subroutine s; #ifdef A; 5 x=1; #else; 5 x=2; #endif; end",
        "subroutine s; do 5 i=1,2; do 5 j=1,2; 5 continue; end",
    ],
)
def test_a_label_may_be_written_again(tmp_path, source):
    assert File(tmp_path, source.replace("; ", "\n"), "a.F90").problems() == []


@pytest.mark.parametrize("number", range(len(LINES)))
def test_a_half_typed_line_is_one_problem_and_spares_other_procedures(tmp_path, number):
    file = File(tmp_path, EVERY_CONSTRUCT)
    clean = file.results()
    line = LINES[number]
    # A procedure's identity includes its host's name, and a module without an end takes in what follows.
    renames = line.strip().startswith(("module shapes", "subroutine walk", "end module"))
    for length in range(len(line) - len(line.lstrip()), len(line)):
        file.edit("\n".join([*LINES[:number], line[:length], *LINES[number + 1 :]]))
        assert len(file.problems()) <= 1, line[:length]
        results = file.results()
        assert renames or sum(results.get(unit) != parts for unit, parts in clean.items()) <= 1, line[:length]


@pytest.mark.parametrize(
    "opener", ["do", "!$omp parallel", "block", "interface\nsubroutine s", "!$omp unroll"]
)
def test_deep_nesting_is_refused(tmp_path, opener):
    file = File(tmp_path, f"{opener}\n" * 5000 + "end")
    assert [problem.code for problem in file.tree().problems] == ["limit-exceeded"]


def check_is_whole(file):
    """Everything can be located and printed, and every statement is in exactly one unit."""
    file.problems()
    assert all(format_unit(file.db, unit) for unit in file.units)
    counts = [len(unit_statements(file.db, unit).indices) for unit in file.units]
    assert sum(counts) == len(source_file(file.db, file.path).statements)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, len(EVERY_CONSTRUCT)))
def test_any_prefix_is_analysed(tmp_path_factory, length):
    check_is_whole(File(tmp_path_factory.getbasetemp() / "empty", EVERY_CONSTRUCT[:length]))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from([8, 14, 99, 99, 99])), max_size=25))
def test_lines_in_any_order_are_analysed(tmp_path_factory, lines):
    text = "\n".join(line[:length] for line, length in lines)
    check_is_whole(File(tmp_path_factory.getbasetemp() / "empty", text))
