"""Tokens, and the other results that are kept across edits."""

import random

from compiler_core.analysis import Analysis
from tests.ide.project import Project
from tests.samples import NESTED, SAXPY

EVERYTHING = range(10_000)


def tokens(analysis, path):
    found = analysis.ide.tokens(path, EVERYTHING)
    return [token._replace(line=token.line + shift) for shift, unit in found for token in unit]


def test_variables_are_told_apart_by_their_treatment_where_they_stand(tmp_path):
    project = Project(
        tmp_path,
        """#define TWICE(v) 2*v
module m; real :: g; !$omp declare target(g); end module
use m, only: h => g; real :: a(9); e1 = 0
!$omp target teams map(to: a) &; !$omp& reduction(+: s)
t = TWICE(h) + 1.e1 + e1 + sum(A, dim=1); print *, 't', t
!$omp parallel private(t); block; real :: a; t = a + &; h + s; end block; !$omp end parallel
!$omp end target teams; t = 0; end""",
        "a.F90",
    )
    lines = project.analysis.text(project.path).split("\n")
    found = [
        (lines[token.line][token.column : token.end_column], token.kind)
        for token in tokens(project.analysis, project.path)
    ]
    assert " ".join(f"{text}:{kind}" for text, kind in found if kind != "directive") == (
        "map:clause a:mapped reduction:clause s:reduction t:firstprivate e1:firstprivate A:mapped "
        "t:firstprivate private:clause t:private t:private h:resident s:reduction"
    )
    assert [text for text, kind in found if kind == "directive"][3:7] == ["!$omp", "target", "teams", "!$omp"]


def test_after_any_edits_they_equal_fresh_results(tmp_path):
    def results(analysis):
        ide = analysis.ide
        return (
            tokens(analysis, path),
            ide.folds(path),
            [ide.movement(path, line) for line in (5, 14)],
            ide.file_symbols(path),
            ide.implicit_clauses(path, EVERYTHING),
        )

    path, analysis, chance = tmp_path / "a.f90", Analysis(tmp_path), random.Random(7)
    lines = f"module m\nreal :: z\ncontains\n{SAXPY}{NESTED}end module\n{SAXPY}".splitlines(keepends=True)
    for _ in range(40):
        at = chance.randrange(len(lines))
        lines[at : at + 1] = chance.choice([["\n", lines[at]], [f" {lines[at]}"], [lines[at]] * 2, []])
        fresh = Analysis(tmp_path)
        for compared in (analysis, fresh):
            compared.set_buffer(path, "".join(lines))
        assert results(analysis) == results(fresh)
