import pytest

from compiler_core.ide.api import Token
from tests.ide.project import Project


def coloured(tmp_path, source, name="a.f90", known=None):
    project = Project(tmp_path, source, name)
    lines = project.analysis.text(project.path).split("\n")
    found = project.ide.coloured_lines(project.path, range(len(lines)), known or {})
    return " ".join(
        f"{kind}<{lines[at][start:end]}>" for at, tokens in found for _, start, end, kind in tokens
    )


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("REAL(8) :: x2 = 1.5d-3 ! it's", "declaring<REAL> number<8> number<1.5d-3> comment<! it's>"),
        ("if (1.eq.n) call go(max(a%do, 2_ik))", "control<if> number<1> declaring<.eq.> control<call> "
         "procedure<go> procedure<max> number<2_ik>"),
        ("end = f(type=size)", ""),
        ("s = 'do ! &; ! note;  &if' // x", "string<'do ! &> comment<! note> string< &if'>"),
        ("s = 'open; do", "string<'open> control<do>"),
        ("#if A; !$ use omp_lib", "control<#if> control<use>"),
    ],
)  # fmt: skip
def test_free_form(tmp_path, source, expected):
    assert coloured(tmp_path, source) == expected


def test_fixed_form(tmp_path):
    source = "Call it;       call f(1,;      !2)"
    assert (
        coloured(tmp_path, source, "a.f") == "comment<Call it> control<call> procedure<f> number<1> number<2>"
    )


def test_what_the_analysis_knows_wins(tmp_path):
    known = {0: [Token(0, 4, 9, "mapped")]}
    assert coloured(tmp_path, "x = value + 1", known=known) == "mapped<value> number<1>"
