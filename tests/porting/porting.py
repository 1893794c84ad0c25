"""Ports a source, and runs the result."""

import os
import re
import subprocess
from tempfile import TemporaryFile
from typing import NamedTuple

from compiler_core.analysis import Analysis
from compiler_core.porting import api
from compiler_core.rewrite.splicing import spliced
from compiler_core.runtime.process import Job, Process
from tests.runtime.running import compiled
from tests.tools import tool


class Ported(NamedTuple):
    text: str
    undone: list[str]
    remarks: list[str]


def ported(folder, source, job, at=None, name="a.f90", **settings):
    """`at` is a piece of the line to port."""
    path = folder / "ported" / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(source.encode())
    analysis = Analysis(path.parent)
    analysis.set_editor_settings(settings)
    line = source[: source.index(at)].count("\n") if at else None
    port = api.port(analysis.db, [path], job, line)
    undone, remarks = ([note.message for note in notes] for notes in (port.undone, port.remarks))
    return Ported(spliced(source, port.edits), undone, remarks)


def run_with_gfortran(folder, source, name="b.f90"):
    (folder / "gfortran").mkdir(exist_ok=True)
    (folder / "gfortran" / name).write_text(source)
    command = [tool("gfortran"), "-fopenmp", "-foffload=disable", name, "-o", "b"]
    subprocess.run(command, cwd=folder / "gfortran", check=True)
    threads = {**os.environ, "OMP_NUM_THREADS": "5", "OMP_WAIT_POLICY": "passive"}
    return subprocess.run(folder / "gfortran/b", env=threads, capture_output=True, check=True).stdout.split()


def run_ours(folder, source):
    """On a device with memory of its own."""
    (folder / "ours").mkdir(exist_ok=True)
    with TemporaryFile() as output:
        with Process(Job(compiled(folder / "ours", source), ("main",), False, False), output) as process:
            assert process.wait().status == 0
        output.seek(0)
        return output.read().split()


def directives(text, with_code=False):
    """Each on one line, without its sentinel."""
    lines = re.sub(r" &\n\s*!\$omp&", "", text).splitlines()
    return [line.strip().removeprefix("!$omp ") for line in lines if with_code or "!$omp" in line]
