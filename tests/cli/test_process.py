"""What shows only in a real process."""

import os
import signal
import subprocess
import sys

import pytest

from compiler_core.project import limits
from tests.samples import NESTED, SAXPY
from tests.tools import tool

COMMAND = [sys.executable, "-m", "omp_lsp"]


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_closed_pipe_ends_quietly(tmp_path, output):
    (tmp_path / "a.f90").write_text(NESTED)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [*COMMAND, "check", tmp_path, "--format", output], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_interrupted_build_ends_quietly_and_keeps_the_old_manifest(tmp_path):
    (tmp_path / "a.f90").write_text("".join(SAXPY.replace("saxpy", f"saxpy{n}") for n in range(20)))
    (tmp_path / "manifest.json").write_text("old")
    command = [*COMMAND, "build", tmp_path, "-o", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        assert "Built" in process.stderr.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert all("Built" in line for line in process.stderr)
    assert process.returncode == 130
    assert (tmp_path / "manifest.json").read_text() == "old"


def test_a_full_disk_is_not_called_an_internal_error(tmp_path):
    tool("ptxas")
    (tmp_path / "a.f90").write_text(SAXPY)
    # Python would cut short the bytecode that it caches, and fail to import it ever after.
    script = 'ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 exec "$@"'
    command = ["sh", "-c", script, "sh", *COMMAND, "build", "a.f90", "-o", "."]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "error: the code generator failed: File too large" in done.stderr
    assert done.returncode == 2 and done.stderr.endswith("error: kernels.h: File too large\n")


def test_check_loads_neither_the_protocol_nor_llvm(tmp_path):
    (tmp_path / "a.f90").write_text(SAXPY)
    command = [sys.executable, "-X", "importtime", "-m", "omp_lsp", "check", tmp_path]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "compiler_core.analysis" in loaded
    assert not loaded & {"pygls", "lsprotocol", "llvmlite"}


def test_the_deepest_nesting_allowed_does_not_overflow_the_stack(tmp_path):
    depth = limits.CONSTRUCT_DEPTH - 2
    statement = f"x = {'(1 + ' * limits.PARENTHESES}x{')' * limits.PARENTHESES}\n"
    body = "if (x > 0) then\n" * depth + statement + "end if\n" * depth
    (tmp_path / "a.f90").write_text(f"program p\n!$omp target map(x)\n{body}!$omp end target\nend\n")
    done = subprocess.run([*COMMAND, "ir", tmp_path / "a.f90"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("arith.addf")) == (0, limits.PARENTHESES)
