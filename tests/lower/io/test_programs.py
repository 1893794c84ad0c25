"""Whole programs print what they do under gfortran, and leave the same files."""

import shutil
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from tests.lower.mlir import accepted
from tests.runtime.fortran.compilers import output_of

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.f90"))
INPUT = b"12,34\r\n4\r\n\r\n 2.5 rest\r\nskipped\r\nshort\r\nlonger than eight\r\n"
ARGUMENTS = "one", "two words", ""


@pytest.fixture(params=PROGRAMS, ids=lambda path: path.stem)
def source(request, tmp_path):
    return Path(shutil.copy(request.param, tmp_path))


def test_it_does_what_gfortran_does(source):
    def effects(compiler):
        lines = output_of(compiler, source, source.parent, INPUT, ARGUMENTS)
        return lines, {path.name: path.read_bytes() for path in (source.parent / compiler).iterdir()}

    assert effects("omp-lsp") == effects("gfortran")


def test_mlir_accepts_its_ir(source):
    assert "opaque" not in accepted(Analysis(source.parent).mlir(source, "host"))
