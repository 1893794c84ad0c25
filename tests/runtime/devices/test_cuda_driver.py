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


def run_on_fake_driver(folder, source, *options, **environment):
    tool("ptxas")  # It comes with the bindings.
    (folder / "kernels.o").write_bytes(compile_device(compiled(folder, source).device).binary)
    link = [tool("gfortran"), "-shared", "-fPIC", "-pthread", "-o"]
    subprocess.run([*link, "kernels.so", "kernels.o"], cwd=folder, check=True)
    subprocess.run([*link, "libcuda.so.1", Path(__file__).with_name("fake_cuda.c")], cwd=folder, check=True)
    settings = {**os.environ, "LD_LIBRARY_PATH": str(folder), "FAKE_CUDA_KERNELS": str(folder / "kernels.so")}
    command = [sys.executable, "-m", "omp_lsp", "run", folder / "main.f90", "--device", "cuda", *options]
    return subprocess.run(command, env=settings | environment, capture_output=True, text=True)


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


def test_a_launch_has_no_more_threads_than_the_heap_holds_copies(tmp_path):
    source = """
        integer, allocatable :: column(:)
        integer :: a(9999), sizes(4) = [10, 8192, 8192, 262144]
        do k = 1, 4
          allocate (column(sizes(k)))
          !$omp target teams distribute parallel do private(column) map(from: a)
          do i = 1, 9999
            column(i/1000 + 1) = i
            a(i) = column(i/1000 + 1)
          end do
          deallocate (column)
        end do
        end
    """
    trace = run_on_fake_driver(tmp_path, source, "--trace", FAKE_CUDA_SHOW_LIMITS="1").stderr
    assert f"heap: {2**25}\n" in trace
    assert re.findall(r"launch: (.*) threads", trace) == ["32 x 128", "4 x 128", "4 x 128", "1 x 16"]


def test_the_stack_grows_for_recursion_and_for_copies_until_there_is_no_room(tmp_path):
    ran = run_on_fake_driver(tmp_path, PROGRAMS["thread_memory"], FAKE_CUDA_SHOW_LIMITS="1")
    assert re.findall(r"stack: (\d+)", ran.stderr) == ["8192", str(8192 + 4 * 100)]
    assert re.search(r"main.f90:23: error: .* stack of 88,592 bytes .* 4,096 threads \(for col\)", ran.stderr)


def test_a_kernel_prints_though_its_launch_blocks(tmp_path):
    source = "!$omp target\nprint '(a)', 'here'\n!$omp end target\nend\n"
    assert run_on_fake_driver(tmp_path, source, CUDA_LAUNCH_BLOCKING="1").stdout == "here\n"


def test_a_module_that_is_rejected_gives_the_log_and_the_kernel(tmp_path):
    source = "call fill\nend\nsubroutine fill\n!$omp target map(x)\nx = 1\n!$omp end target\nend\n"
    said = run_on_fake_driver(tmp_path, source, FAKE_CUDA_REJECTS="1").stderr
    assert re.search(r"the kernel at \S*main.f90:4 could not be loaded", said)
    assert "CUDA_ERROR_INVALID_PTX" in said and "ptxas application ptx input" in said
