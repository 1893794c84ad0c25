"""Builds for the tests of calling. Each is made once in a process."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from omp_lsp.cli import run
from tests.runtime.running import gpu_arch

SOURCE = Path(__file__).with_name("kernels.f90")
_FOLDER = TemporaryDirectory()


@cache
def built(device):
    folder = Path(_FOLDER.name, device)
    arch = gpu_arch() if device == "cuda" else device
    assert run(["build", str(SOURCE), "--root", str(SOURCE.parent), "--arch", arch, "-o", str(folder)]) == 0
    return folder
