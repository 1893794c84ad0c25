"""Compiles Fortran source here, and runs it in a child."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis
from compiler_core.results import Refusal
from compiler_core.runtime.devices.cuda import find_gpu
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Process
from tests.codegen.kernels import cpu_target

CUDA = pytest.param("cuda", marks=pytest.mark.cuda)
DEVICES = ["cpu", "cpu-like-gpu", CUDA]
PROGRAMS = {path.stem: path.read_text() for path in sorted(Path(__file__).parent.glob("programs/*.f90"))}


@dataclass
class Ran:
    status: int
    output: str
    """Both streams, and then what is said of a crash."""


def gpu_arch():
    try:
        return find_gpu()[1]
    except Failure as failure:
        pytest.skip(str(failure))


def compiled(folder, source, arch="cpu"):
    """What would stop the run when it is reached is refused at once."""
    path = folder / "main.f90"
    path.write_text(dedent(source).lstrip("\n"))
    program = Analysis(folder).program([path], arch)
    if program.stops:
        raise Refusal(*program.stops)
    return program


def run(folder, source, device="cpu", trace=False):
    with cpu_target(is_simt=device == "cpu-like-gpu"):
        program = compiled(folder, source, gpu_arch() if device == "cuda" else "cpu")
    return started(program, device, trace)


def started(program, device, trace=False, pieces=None):
    with TemporaryFile() as output:
        with Process(
            Job(program, ("main",), trace, device == "cpu-like-gpu", pieces=pieces), output
        ) as process:
            outcome = process.wait()
        output.seek(0)
        return Ran(outcome.status, output.read().decode() + (outcome.crash or ""))
