"""Arrays that are on the GPU already, on the driver that stands in for a GPU's. Its memory is the host's."""

import os
import subprocess
import sys
from pathlib import Path

from compiler_core.runtime.calling.manifest import find_kernel
from compiler_core.runtime.devices.memory import word
from compiler_core.runtime.devices.thread_memory import Sizes
from omp_lsp.cli import run
from tests.runtime.calling.building import SOURCE, built
from tests.tools import tool

SCRIPT = """
from types import SimpleNamespace
import numpy as np
from compiler_core import load_kernel

seed, input, part = (np.array(values, np.int32) for values in ([1, 2], [10, 20], [5, 5, 5, 5]))
there = lambda array: SimpleNamespace(__cuda_array_interface__=array.__array_interface__)
print(load_kernel(".", "copies")(n=9, seed=there(seed), input=there(input), part=part), seed, input, part)
"""


def test_the_manifest_keeps_what_each_thread_needs():
    entry = find_kernel(built("cpu"), "columns")
    given = {"on_stack.extent1": 1000, "on_heap": 64}
    arguments = [given.get(argument.name, 0) for argument in entry.code.arguments[1:]]
    sizes = Sizes(arguments, lambda address, size: word(2000 * (address == 64 + 32)))
    assert sizes.of(entry.code.memory.stack + entry.code.memory.heap) == 4 * (1000 + 2000)


def test_they_are_used_in_place_unless_they_are_firstprivate(tmp_path):
    tool("ptxas")  # It comes with the bindings.
    line = SOURCE.read_text().partition("firstprivate(seed)")[0].count("\n") + 1
    options = ["--root", str(SOURCE.parent), "--line", str(line), "--arch", "sm_90"]
    assert run(["build", str(SOURCE), *options, "-o", str(tmp_path)]) == 0
    link = [tool("gcc"), "-shared", "-fPIC", "-pthread", "-o"]
    subprocess.run(
        [*link, tmp_path / "k.so", find_kernel(built("cpu"), "copies").files["binary"]], check=True
    )
    subprocess.run(
        [*link, tmp_path / "libcuda.so.1", Path(__file__).parents[1] / "devices/fake_cuda.c"], check=True
    )
    settings = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), "FAKE_CUDA_KERNELS": str(tmp_path / "k.so")}
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=settings, capture_output=True, text=True
    )
    assert ran.stdout == "{'scratch_used': 9} [1 2] [0 0] [ 5 11 22  5]\n", ran.stderr
