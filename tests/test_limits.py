import re
import sys
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from compiler_core.project import limits
from omp_lsp.common.interpreter import DeepThread


def test_the_manual_states_every_limit():
    section = (Path(__file__).parents[1] / "docs" / "fortran.md").read_text().split("## Limits")[1]
    rows = [line.split("|")[2] for line in section.split("\n## ")[0].splitlines() if line.startswith("| ")]
    stated = [int(number.replace(",", "")) for row in rows for number in re.findall(r"\d[\d,]*", row)]
    assert stated == [value for value in vars(limits).values() if isinstance(value, int)]


def links(form, count):
    return "".join(form.format(this=number + 1, last=number) for number in range(count))


def analysed(root, body, declarations="", after=""):
    """The messages about limits from the checks, and why the kernel is refused."""
    text = (
        f"subroutine s(x, n)\n{declarations}\n!$omp target map(x, n)\n{body}\n!$omp end target\nend\n{after}"
    )
    analysis, path = Analysis(root), root / "a.f90"
    analysis.set_buffer(path, text)
    found = analysis.diagnostics(path)
    assert "internal-error" not in {item.code for item in found}
    checked = [item.message for item in found if item.code == "limit-exceeded"]
    return checked or [note.message for kernel in analysis.kernels(path) for note in kernel.unsupported]


def doubled(first, form):
    return f"{first}\n" + links(form + "\n", 40)


@pytest.mark.parametrize(
    ("body", "declarations", "limit"),
    [
        ("x = " + "(" * 20_000 + "x" + ")" * 20_000, "", limits.PARENTHESES),
        ("x = " + "- " * 600 + "x", "", limits.EXPRESSION_DEPTH),
        ("x = ((x" + ("+x" * 1700 + ")") * 2 + "+x" * 1700, "", limits.OPERATIONS),
        ("if (n > 0) then\n" * 200 + "end if\n" * 200, "", limits.CONSTRUCT_DEPTH),
        ("n = k", "integer, parameter :: k = 2**(10**9)", limits.EXPONENT),
        ("n = 1 + 10_8**k", "integer, parameter :: k = 999", limits.EXPONENT),
        ("n = k(n)", "integer, parameter :: k(10**9) = 1", limits.FOLDED_ELEMENTS),
        ("n = len_trim(c(n))", "character(9999), parameter :: c(9999) = 'a'", limits.FOLDED_ELEMENTS),
        (
            "n = k40(n)",
            doubled(
                "integer, parameter :: k0(*) = [1]", "integer, parameter :: k{this}(*) = [k{last}, k{last}]"
            ),
            limits.FOLDED_ELEMENTS,
        ),
        (
            "x = r40",
            doubled("parameter (r0 = gamma(1.5))", "parameter (r{this} = r{last}*r{last})"),
            limits.OPERATIONS,
        ),
        ("x = f40(x)", doubled("f0(y) = y + 1", "f{this}(y) = f{last}(y) + f{last}(y)"), limits.OPERATIONS),
        (
            "v%a = v%b",
            doubled("type t0\nreal r\nend type", "type t{this}\ntype(t{last}) a, b\nend type")
            + "type(t40) v",
            limits.COMPONENTS,
        ),
        (
            "v = w",
            doubled("type t0\nreal r\nend type", "type t{this}\ntype(t{last}), allocatable :: a, b\nend type")
            + "type(t40) v, w",
            limits.COMPONENTS,
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_limit_is_named(tmp_path, body, declarations, limit):
    assert f"limit of {limit:,}" in analysed(tmp_path, body, declarations)[0]


@pytest.mark.parametrize(
    "body",
    [
        "n = 0**(10**9) + 1**(10**9) + (-1)**(10**9)",
        "block\ninteger k\nk = 1\nn = 2**k\nend block",
        "n = len(repeat('', 10**9))",
        "x = real(z'" + "0" * 5000 + "1" * 5000 + "')",
        "!$omp parallel do\ndo i = 1, n\nk0 = i\n" + links("k{this} = k{last}*k{last}\n", 40) + "end do",
    ],
    ids=lambda value: value[:20],
)
def test_what_only_looks_large_compiles(tmp_path, body):
    assert analysed(tmp_path, body, "integer, parameter :: k = 999") == []


def with_stack(work):
    usual = sys.getrecursionlimit()
    try:
        return DeepThread(work).result()
    finally:
        sys.setrecursionlimit(usual)


def test_the_longest_sum_compiles(tmp_path):
    assert with_stack(lambda: analysed(tmp_path, "x = x" + "+x" * limits.OPERATIONS)) == []


def modules(count):
    return "module m0\ninteger, parameter :: k = 1\nend\n" + links(
        "module m{this}\nuse m{last}\nend\n", count
    )


def test_the_longest_chain_of_modules_compiles(tmp_path):
    last = limits.CHAIN - 1
    assert with_stack(lambda: analysed(tmp_path, "n = k", f"use m{last}", modules(last))) == []


def test_a_chain_that_fills_the_stack_is_one_error(tmp_path):
    count = sys.getrecursionlimit() // 8
    assert analysed(tmp_path, "n = k", f"use m{count}", modules(count)) == [limits.CHAIN_TOO_LONG]


@pytest.mark.parametrize(("line", "last"), [("#oops\n", "error"), ("#if A\n!$omp target\n#endif\n", "hint")])
def test_only_the_gravest_findings_are_shown(tmp_path, monkeypatch, line, last):
    monkeypatch.setattr(limits, "DIAGNOSTICS", 3)
    analysis, path = Analysis(tmp_path), tmp_path / "a.F90"
    analysis.set_buffer(path, line * 9 + "#error last")
    found = analysis.diagnostics(path)
    assert [item.severity for item in found if item.code == "limit-exceeded"] == [last]
    assert (len(found), "last" in found[-1].message) == (4, last == "hint")


def test_comments_and_skipped_lines_do_not_count_as_included_code(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INCLUDED_CODE_LINES", 30)
    (tmp_path / "a.h").write_text("! A comment.\n\n" * 50 + "#if 0\n" + "x = 0\n" * 50 + "#endif\nx = 1\n")

    def messages(includes):
        analysis, path = Analysis(tmp_path), tmp_path / "a.F90"
        analysis.set_buffer(path, '#include "a.h"\n' * includes + "end\n")
        return [shown.message for shown in analysis.diagnostics(path)]

    assert messages(10) == []
    assert messages(11) == ["this file is not read: it includes more than 30 lines of code"]
