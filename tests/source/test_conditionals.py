"""What the preprocessor skips or adds must not make errors elsewhere."""

import pytest

from compiler_core.analysis import Analysis
from tests.source.reading import read, shown


def analysed(root, text, name="a.F90"):
    analysis = Analysis(root)
    analysis.set_buffer(root / name, text)
    return analysis, [(finding.span.line, finding.code) for finding in analysis.diagnostics(root / name)]


@pytest.mark.parametrize(
    "opening", ["#ifdef GPU\nx = 1", "#if 1\n#else", "#if 0\n#elif 0", "#if 0\ndo i = 1, 2", "#if 1\nend do"]
)
def test_an_unclosed_if_is_one_error_and_hides_no_later_procedure(tmp_path, opening):
    later = "subroutine b\nimplicit none\n!$omp target\ny = 1\n!$omp end target\nend subroutine"
    text = f"module m\ncontains\nsubroutine a(x)\n{opening}\nend subroutine\n{later}\nend module"
    analysis, found = analysed(tmp_path, text)
    assert found == [(3, "syntax-error"), (9, "undeclared-name")]
    assert len(analysis.regions(tmp_path / "a.F90")) == 1


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("a.F90", "call f(x, &\n#ifdef A\n1)\n#elif defined(B)\n2, &\n3)\n#endif\nx = 1"),
        ("a.F90", "x = 1 + &\n#ifdef A\n1\n#endif\n!$omp barrier"),
        ("a.F90", "!$omp parallel &\n#ifdef A\n!$omp private(x)\n#endif\nx = 1\n!$omp end parallel"),
        ("a.F", "      call f(x,\n#ifdef A\n     & 1)\n#endif\n      x = 1"),
    ],
)
def test_a_statement_that_ends_in_skipped_lines_is_no_error(tmp_path, name, statement):
    assert analysed(tmp_path, f"      subroutine a(x)\n{statement}\n      end", name)[1] == []


@pytest.mark.parametrize(
    ("name", "statement"),
    [
        ("a.F90", "call f(x, &\n#ifdef A\n1, &\n#endif\n2"),
        ("a.F90", "call f(x, &\n#ifdef A\n1)\n#else\n2\n#endif"),
        ("a.F", "      call f(x,\n#ifdef A\n     & 1,\n#endif\n     & 2"),
        ("a.F", "      call f(x,\n#ifndef A\n     & 1\n#else\n     & 2)\n#endif"),
    ],
)
def test_a_mistake_beside_skipped_lines_is_still_one(tmp_path, name, statement):
    assert analysed(tmp_path, f"      subroutine a(x)\n{statement}\n      end", name)[1] == [
        (1, "syntax-error")
    ]


def test_a_kernel_with_a_statement_cut_short_is_refused(tmp_path):
    text = "program p\n!$omp target\nx = max(x, &\n#if 0\n1.0)\n#endif\ny = 1\n!$omp end target\nend"
    [kernel] = analysed(tmp_path, text)[0].kernels(tmp_path / "a.F90")
    assert kernel.unsupported


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1 + MORE\n2", "x = 1 + 2"),
        ("MORE2(x =)\n2 MORE ! note\n+ 3", "x = 2 + 3"),
        ("x = 1 &\nMORE + 2", "x = 1 + 2"),
        ("!$omp target MORE2(map(a))\n!$omp map(b)", "!$omp target map(a) map(b)"),
        ("x = 'a &\n& MORE'", "x = 'a MORE'"),
        ("x = 'MORE' ! MORE", "x = 'MORE'"),
    ],
)
def test_a_macro_may_continue_a_line(tmp_path, text, expected):
    file = read(tmp_path, f"#define MORE2(a) a &\n{text}\ny = 0", defines=["MORE=&"])
    assert shown(file) == [expected, "y = 0"]
