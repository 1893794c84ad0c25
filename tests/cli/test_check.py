import pytest

from compiler_core import __version__
from compiler_core.analysis import Analysis
from tests.samples import NEEDS_MACRO, NESTED, SAXPY

UNDECLARED = "program p\nimplicit none\n\tprint *, '界\udce9\x1b[2J', nope\nend\n"


def test_a_clean_file_says_so_on_standard_error(omp_lsp):
    said = "Checked 1 file: no problems.\nFollowed 2 mapped arrays, and lost track of none.\n"
    assert omp_lsp("check a.f90", {"a.f90": SAXPY}) == (0, "", said)
    assert omp_lsp("check a.f90 --format json") == (0, "[]\n", "")
    assert omp_lsp("--version") == (0, f"omp-lsp {__version__}\n", "")


def test_text_has_carets_under_the_mistake_and_no_raw_bytes(omp_lsp):
    status, out, _ = omp_lsp("check a.f90", {"a.f90": UNDECLARED})
    heading, excerpt, carets = out.splitlines()[:3]
    assert status == 1
    assert heading.startswith("a.f90:3:21: error[undeclared-name]: ")
    assert excerpt == "    3 |  print *, '界\ufffd\ufffd[2J', nope"
    assert carets == "      |                      ^^^^"


def test_a_long_line_is_cut_around_the_mistake(omp_lsp):
    text = f"program p\nimplicit none\nprint *, {'1, ' * 200}nope{', 1' * 200}\nend\n"
    _, excerpt, carets = omp_lsp("check a.f90", {"a.f90": text}).out.splitlines()[:3]
    assert len(excerpt) < 160
    assert excerpt.index("nope") == carets.index("^^^^")


def test_json_counts_from_one_and_lists_each_file_once(omp_lsp):
    files = {"src/a.f90": UNDECLARED, "src/deep/b.f90": SAXPY, "src/notes.txt": "("}
    [found] = omp_lsp("check src src/a.f90 --root src --format json", files).json()
    assert "nope" in found.pop("message")
    place = {"path": "src/a.f90", "line": 3, "column": 21, "end_line": 3, "end_column": 25}
    assert found == {**place, "severity": "error", "code": "undeclared-name", "related": []}


def test_only_strict_fails_on_a_warning(omp_lsp):
    files = {"a.f90": NESTED, "omp-lsp.toml": '[rules]\nnested-target = "warning"'}
    assert omp_lsp("check a.f90", files).status == 0
    assert omp_lsp("check a.f90 --strict").status == 1
    assert omp_lsp("check a.f90 --strict", {"omp-lsp.toml": '[rules]\nnested-target = "hint"'}).status == 0


def test_flags_reach_the_preprocessor(omp_lsp):
    files = {"src/a.F90": NEEDS_MACRO, "src/b.F90": '#include "size.h"\n' + NESTED, "inc/size.h": "x = (\n"}
    assert omp_lsp("check src/a.F90", files).status == 1
    assert omp_lsp("check src/a.F90 -D_SIZE=3").status == 0
    assert "size.h" in omp_lsp("check src/b.F90 -I inc").out


def test_a_mistake_in_the_configuration_is_reported_once(omp_lsp):
    outcome = omp_lsp("check . --format json", {"a.f90": SAXPY, "b.f90": "", "omp-lsp.toml": "arch = 3"})
    assert outcome.status == 1
    assert [(finding["path"], finding["code"]) for finding in outcome.json()] == [
        ("omp-lsp.toml", "invalid-configuration")
    ]


def test_unchecked_says_where_an_array_was_lost(omp_lsp):
    files = {"a.f90": "real u(9)\n!$omp target data map(u)\ncall in_c(u)\n!$omp end target data\nend\n"}
    assert omp_lsp("check a.f90", files)[2].endswith("lost track of 1; --unchecked says where and why.\n")
    [hint] = omp_lsp("check a.f90 --unchecked --format json", files).json()
    assert (hint["code"], hint["severity"], hint["line"]) == ("not-checked", "hint", 3)


def test_a_fault_of_our_own_costs_one_file(omp_lsp, monkeypatch):
    real = Analysis.diagnostics
    monkeypatch.setattr(
        Analysis, "diagnostics", lambda self, path, *_: real(self, path) if path.stem == "b" else 1 / 0
    )
    outcome = omp_lsp("check a.f90 b.f90 --format json", {"a.f90": SAXPY, "b.f90": NESTED})
    assert [finding["code"] for finding in outcome.json()] == ["internal-error", "nested-target"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--stdio check a.f90", "give either a command or --stdio"),
        ("check a.f90 missing.f90", "missing.f90: No such file"),
        ("check a.f90 --root a.f90", "not a folder"),
        ("check a.f90 -D 1=2", "NAME=VALUE"),
        ("ir .", "one file"),
        ("ir a.f90 --line 0", "count from 1"),
        ("ir a.f90 --arch volta", "sm_"),
        ("ir a.f90 --side host --stage asm", "host side"),
        ("ir a.f90 --locations --stage llvm", "only for the stage mlir"),
        ("doctor missing.f90", "missing.f90: No such file"),
        ("build . --line 5 -o out", "exactly one file"),
        ("build a.f90 -o a.f90", "a.f90: File exists"),
    ],
)
def test_a_wrong_call_exits_with_2(omp_lsp, line, complaint):
    status, out, err = omp_lsp(line, {"a.f90": SAXPY})
    assert (status, out) == (2, "")
    assert complaint in err
