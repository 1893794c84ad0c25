"""Programs that check themselves, here and under another compiler."""

import subprocess
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from compiler_core.lower.modules import host_module
from compiler_core.pft.location import locate
from compiler_core.results import Refusal
from tests.lower.mlir import accepted
from tests.runtime.running import Ran, compiled, run, started
from tests.tools import tool

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).parent.glob("programs/*.f90"))}
# gfortran 12 skips some finalisation, copies recursive types shallowly, and calls some functions twice.
PEERS = {"procedures": "flang-22", "finalisers": "flang-22", "polymorphism": "flang-22"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_passes_and_mlir_accepts_it(name, tmp_path):
    assert run(tmp_path, PROGRAMS[name].read_text()) == Ran(0, "ok\n")
    assert "omp_lsp.opaque" not in accepted(Analysis(tmp_path).mlir(tmp_path / "main.f90", "host"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_another_compiler_agrees(name, tmp_path):
    compiler = tool(PEERS.get(name, "gfortran"))
    subprocess.run([compiler, "-w", PROGRAMS[name]], cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.check_output([tmp_path / "a.out"]) == b"ok\n"


def test_a_call_that_compilers_take_runs_with_a_warning(tmp_path):
    source = """
        real(8) :: x(2) = 1
        integer :: n = 3
        call clear(x, 4, 'surplus')
        call clear(n, 1)
        print '(2f3.0, i2)', x, n
        end
        subroutine clear(words, count)
        integer :: count, words(count)
        words = 0
        end
    """
    program = compiled(tmp_path, source)
    assert [(note.span.line + 1, note.message) for note in program.warnings] == [
        (3, "`clear` takes 2 arguments, but gets 3"),
        (3, "`clear` takes an array of integer(4) as `words`, but gets an array of real(8)"),
        (4, "`clear` takes an array of integer(4) as `words`, but gets a scalar integer(4)"),
    ]
    assert started(program, "cpu") == Ran(0, " 0. 0. 0\n")


def test_block_data_is_found_in_the_workspace_unless_it_is_in_doubt(tmp_path):
    source = "common /c/ n\nprint '(i1)', n\nend"
    (tmp_path / "values.f90").write_text("block data\ncommon /c/ k\ndata k /7/\nend")
    (tmp_path / "unrelated.f90").write_text("block data\ncommon /c/ k\ndata k /8/\nend\nprogram p\nend")
    assert run(tmp_path, source) == Ran(0, "7\n")
    (tmp_path / "rival.f90").write_text("block data\ncommon /c/ k\ndata k /9/\nend")
    with pytest.raises(Refusal, match="also gives `/c/` its values"):
        compiled(tmp_path, source)


@pytest.mark.parametrize(
    ("declaration", "reason"),
    [("real(2) :: x", "real(2)"), ("type(lost) :: x", "`lost`"), ("type(t), intent(out) :: x(..)", "reset")],
)
def test_a_refusal_stands_on_the_declaration(analysed, declaration, reason):
    analysis, path = analysed(f"subroutine s(x)\ntype t\ninteger :: n = 0\nend type\n{declaration}\nend")
    ((place, message),) = host_module(analysis.db, path).problems
    assert (locate(analysis.db, place).line + 1, reason in message) == (5, True), message


def test_only_the_statements_that_name_a_volatile_variable_are_volatile(analysed):
    source = "subroutine s(flag, n)\ninteger :: flag\nvolatile flag\nif (flag == 0) then\nn = 1\nend if\nend"
    analysis, path = analysed(source)
    marked = [line for line in analysis.mlir(path, "host").splitlines() if "omp_lsp.volatile" in line]
    assert [line.split()[2:4] for line in marked] == [["fir.load", "%flag"]]
