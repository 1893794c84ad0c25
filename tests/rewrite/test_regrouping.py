import subprocess

import pytest

from compiler_core.results import Fix
from compiler_core.rewrite.splicing import fixed_text
from tests.ide.project import Project
from tests.tools import tool

DECLARATIONS = "subroutine s(n, a, b, r, t, c); integer :: n, i, j; real :: a(n), b(n), r, t; logical :: c; "
LOOP = "do i = 1, n; t = b(i); a(i) = t; r = r + t; end do"
COMBINED = "target teams distribute parallel do"
LINE = 4


def nested(tmp_path, *directives, ends=()):
    lines = [
        *(f"!$omp {directive}" for directive in directives),
        LOOP,
        *(f"!$omp end {end}" for end in ends),
        "end",
    ]
    return Project(tmp_path, DECLARATIONS + "; ".join(lines))


def attempt(project, word, line=LINE):
    (found,) = (
        rewrite for rewrite in project.ide.rewrites(project.path, line) if rewrite.title.startswith(word)
    )
    return found


def rewrite(project, word, line=LINE):
    """Checks that the kernel's plan stays as it was."""

    def plans():
        kernels = project.analysis.kernels(project.path)
        return [
            (k.mode, k.host_eval, {variable.name: variable.treatment for variable in k.variables})
            for k in kernels
        ]

    before, found = plans(), attempt(project, word, line)
    assert not found.refusal
    text, _ = fixed_text(project.analysis.text(project.path), [Fix("", found.edits, True)])
    project.analysis.set_buffer(project.path, text)
    assert plans() == before
    assert not [
        diagnostic
        for diagnostic in project.analysis.diagnostics(project.path)
        if diagnostic.severity == "error"
    ]
    return text


def directives(text):
    return [line.removeprefix("!$omp ") for line in text.splitlines() if line.startswith("!$omp")]


SPLITS = {
    f"{COMBINED} map(to: b) reduction(+: r) private(t) num_teams(4)": [
        "target map(to: b) map(tofrom: r)",
        "teams reduction(+: r) num_teams(4)",
        "distribute parallel do reduction(+: r) private(t)",
    ],
    f"{COMBINED} if(c) thread_limit(8) lastprivate(t) nowait": [
        "target if(c) nowait map(tofrom: t)",
        "teams thread_limit(8)",
        "distribute parallel do if(c) lastprivate(t)",
    ],
    "target parallel do firstprivate(t, b) schedule(static)": [
        "target firstprivate(t, b)",
        "parallel",
        "do firstprivate(t, b) schedule(static)",
    ],
    "parallel do default(none) shared(a, b) private(t) reduction(+: r) schedule(static, n)": [
        "parallel default(none) shared(a, b) shared(r, n)",
        "do private(t) reduction(+: r) schedule(static, n)",
    ],
    "target teams loop bind(teams) private(t)": ["target", "teams", "loop bind(teams) private(t)"],
}


def test_splitting_deals_out_the_clauses_and_combining_gathers_them(tmp_path):
    texts = []
    for combined, expected in SPLITS.items():
        project = nested(tmp_path, combined)
        texts.append(rewrite(project, "Split"))
        ends = [f"end {directive.split()[0]}" for directive in reversed(expected[:-1])]
        assert directives(texts[-1]) == expected + ends
        texts.append(rewrite(project, "Combine"))
        assert directives(texts[-1])[0].startswith(combined.partition("(")[0].rpartition(" ")[0])
    (path := tmp_path / "all.f90").write_text(
        "".join(text.replace("subroutine s(", f"subroutine s{at}(") for at, text in enumerate(texts))
    )
    for compiler in (["flang-22", "-fopenmp-version=52"], ["gfortran"]):
        subprocess.run([tool(compiler[0]), *compiler[1:], "-fopenmp", "-fsyntax-only", path], check=True)


def test_an_if_clause_stays_with_its_leaf(tmp_path):
    project = nested(tmp_path, "target if(c)", "parallel do", ends=["target"])
    assert directives(rewrite(project, "Combine")) == [
        "target parallel do if(target: c)",
        "end target parallel do",
    ]


@pytest.mark.parametrize(
    ("outer", "inner", "why"),
    [
        ("target", "teams distribute reduction(+: r)", "the meaning of `r`"),
        ("target private(t)", "parallel do", "the meaning of `t`"),
        ("target firstprivate(t)", "teams distribute", "the meaning of `t`"),
        ("target thread_limit(4)", "teams distribute thread_limit(8)", "given twice"),
        ("target map(to: t)", "parallel do private(t)", "`t` would be in `map` and `private`"),
        ("parallel", "do nowait", "does not take `nowait`"),
        ("target ! Why", "parallel do", "a comment"),
        ("target map(to: b); #ifndef A", "parallel do; #endif", "preprocessor"),
    ],
)
def test_combining_is_refused_where_it_would_change_something(tmp_path, outer, inner, why):
    found = attempt(nested(tmp_path, outer, inner, ends=[outer.split()[0]]), "Combine")
    assert not found.edits and why in found.refusal


@pytest.mark.parametrize(
    ("source", "line", "why"),
    [
        (f"!$omp {COMBINED} if(f(n) > 0); {LOOP}", 4, "twice"),
        (f"#ifndef A; !$omp {COMBINED}; #endif; {LOOP}", 5, "different branches"),
        (f"#define M map(a); !$omp {COMBINED} M; {LOOP}", 5, "a macro"),
        ("do 1 j = 1, n; !$omp parallel do; do 1 i = 1, n; 1 a(i) = 0", 5, "no end directive"),
        ("!$omp parallel do; do i = 1, n; end do;t = 0", 4, "no end directive"),
    ],
)
def test_splitting_is_refused_where_it_would_change_something(tmp_path, source, line, why):
    assert why in attempt(Project(tmp_path, f"{DECLARATIONS}{source}; end", "a.F90"), "Split", line).refusal


def test_fixed_form_keeps_its_columns_and_its_case(tmp_path):
    names = ",".join(f"LONGNAME{n}" for n in range(5))
    source = f"C$OMP TARGET PARALLEL DO; C$OMP+ PRIVATE({names}); C$OMP+ REDUCTION(+:S)"
    loop = "      DO 10 I = 1, 9;    10 S = S + I;       END"
    text = rewrite(Project(tmp_path, f"{source}; {loop}", "a.f"), "Split", 1)
    assert text.splitlines()[:2] == ["C$OMP TARGET MAP(TOFROM: S)", "C$OMP PARALLEL"]
    assert text.splitlines()[-3:] == ["C$OMP END PARALLEL", "C$OMP END TARGET", "      END"]
    (path := tmp_path / "a.f").write_text(text)
    assert max(map(len, text.splitlines())) <= 72
    subprocess.run([tool("gfortran"), "-fopenmp", "-fsyntax-only", path], check=True)
