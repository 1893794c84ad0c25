"""Programs that check themselves, here and under another compiler."""

import subprocess
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from tests.lower.mlir import accepted
from tests.runtime.running import Ran, run
from tests.tools import tool

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).parent.glob("programs/*.f90"))}
# gfortran 12 neither finalises the target of an assignment nor copies a recursive type deeply.
PEERS = {"finalisers": "flang-22", "polymorphism": "flang-22"}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_passes_and_mlir_accepts_it(name, tmp_path):
    assert run(tmp_path, PROGRAMS[name].read_text()) == Ran(0, "ok\n")
    assert "omp_lsp.opaque" not in accepted(Analysis(tmp_path).mlir(tmp_path / "main.f90", "host"))


@pytest.mark.parametrize("name", PROGRAMS)
def test_another_compiler_agrees(name, tmp_path):
    compiler = tool(PEERS.get(name, "gfortran"))
    subprocess.run([compiler, "-w", PROGRAMS[name]], cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.check_output([tmp_path / "a.out"]) == b"ok\n"
