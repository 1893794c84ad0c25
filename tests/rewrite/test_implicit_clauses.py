import subprocess

import pytest

from tests.ide.project import Project
from tests.tools import tool

LOOP = "do i = 1, n; {}; end do; end"
COMBINED = "!$omp target teams distribute parallel do"


def clauses(project):
    return [hint.clause for hint in project.ide.implicit_clauses(project.path, range(99))]


def write_out(project, line):
    """Checks that no treatment changes, and that a compiler takes the result."""

    def treatments():
        return {
            variable.name: variable.treatment
            for variable in project.analysis.kernels(project.path)[0].variables
        }

    before = treatments()
    text = project.edited([project.ide.write_out_clauses(project.path, line)])[project.path.name]
    project.analysis.set_buffer(project.path, text)
    assert treatments() == before
    project.path.write_text(text)
    subprocess.run(
        [tool("gfortran"), "-fopenmp", "-fsyntax-only", project.path], cwd=project.folder, check=True
    )
    return text.splitlines()


def test_hints_show_what_is_implied_and_the_edit_writes_it(tmp_path):
    source = "module m; real q(9); end; use m, A => q; real b(9); !$omp target map(to: b) ! why; "
    project = Project(
        tmp_path, source + LOOP.format("A(i) = b(i)").replace("do; end", "do; !$omp end target; end")
    )
    assert clauses(project) == ["firstprivate(n)", "map(tofrom: A)"]
    assert project.ide.implicit_clauses(project.path, range(5)) == []
    assert write_out(project, 5)[5] == "!$omp target map(to: b) firstprivate(n) map(tofrom: A) ! why"
    assert clauses(project) == []
    assert project.ide.write_out_clauses(project.path, 5) is None


@pytest.mark.parametrize(
    ("before", "body", "left"),
    [
        ("", "t = a(i)", "firstprivate(t)"),
        ("", "a(i) = f(t)", "firstprivate(t)"),
        ("", "call g(t, a)", "firstprivate(t)"),
        ("", "associate (u => t); u = a(i); end associate", "firstprivate(t)"),
        ("namelist /g/ t", "a(i) = t", "firstprivate(t)"),
        ("f(x) = x + t", "a(i) = t", "firstprivate(t)"),
        ("!$omp target enter data map(to: a(1:2))", "a(i) = sin(t)", "map(tofrom: a)"),
    ],
)
def test_a_clause_that_could_change_the_meaning_is_not_written(tmp_path, before, body, left):
    project = Project(tmp_path, f"real a(9); {before}; {COMBINED}; " + LOOP.format(body))
    write_out(project, 2)
    assert clauses(project) == [left]


@pytest.mark.parametrize(("name", "width"), [("a.f90", 100), ("a.f", 72)])
def test_long_lists_are_continued(tmp_path, name, width):
    body = "; ".join(f"      a(i) = coefficient_{number}" for number in range(20))
    source = f"      real a(9); {COMBINED.upper()};       do i = 1, n; {body};       end do;       end"
    project = Project(tmp_path, source, name)
    assert max(map(len, write_out(project, 1))) <= width
    assert clauses(project) == []
