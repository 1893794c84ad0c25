"""The cuda device, through NVIDIA's own Python bindings, on a driver that stands in for a GPU's."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from compiler_core.driver.backend import compile_device
from tests.runtime.running import PROGRAMS, compiled
from tests.tools import tool


def run_on_fake_driver(folder, source, *options):
    tool("ptxas")  # It comes with the bindings.
    (folder / "kernels.o").write_bytes(compile_device(compiled(folder, source).device).binary)
    link = [tool("gfortran"), "-shared", "-fPIC", "-pthread", "-o"]
    subprocess.run([*link, "kernels.so", "kernels.o"], cwd=folder, check=True)
    subprocess.run([*link, "libcuda.so.1", Path(__file__).with_name("fake_cuda.c")], cwd=folder, check=True)
    settings = {**os.environ, "LD_LIBRARY_PATH": str(folder), "FAKE_CUDA_KERNELS": str(folder / "kernels.so")}
    command = [sys.executable, "-m", "omp_lsp", "run", folder / "main.f90", "--device", "cuda", *options]
    return subprocess.run(command, env=settings, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["components", "device_memory", "repeats", "reverse_offload"])
def test_it_passes(name, tmp_path):
    ran = run_on_fake_driver(tmp_path, PROGRAMS[name])
    assert (ran.returncode, ran.stdout) == (0, "ok\n"), ran.stderr


def test_each_of_the_hosts_threads_gets_the_context(tmp_path):
    source = """
        integer :: a(4, 4)
        !$omp parallel do num_threads(4)
        do j = 1, 4
          do k = 1, 3
            !$omp target map(from: a(:, j))
            a(:, j) = j*k
            !$omp end target
          end do
        end do
        print '(i0)', sum(a)
        end
    """
    assert run_on_fake_driver(tmp_path, source).stdout == "120\n"


def test_a_launch_fills_the_gpu_once_and_a_long_loop_gets_large_teams(tmp_path):
    source = """
        integer :: a(99999), sizes(3) = [200, 9999, 99999]
        do k = 1, 3
          n = sizes(k)
          !$omp target teams distribute parallel do map(from: a)
          do i = 1, n
            a(i) = i
          end do
        end do
        end
    """
    trace = run_on_fake_driver(tmp_path, source, "--trace").stderr
    assert re.findall(r"launch: (.*) threads", trace) == ["2 x 128", "32 x 128", "4 x 1024"]
