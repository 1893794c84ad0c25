"""Kernels at the limits of an NVIDIA GPU: what is built for them, and what a real one does."""

import re

import pytest

from compiler_core.driver import toolchain
from compiler_core.driver.backend import compile_device, compile_to_run
from compiler_core.results import Refusal
from compiler_core.runtime.devices.cuda import CudaDevice, require_maths
from compiler_core.runtime.outcomes import Failure
from tests.runtime.running import CUDA, PROGRAMS, Ran, compiled, gpu_arch, run
from tests.tools import tool


def built(folder, source):
    tool("ptxas")
    return compile_device(compiled(folder, source, "sm_90").device)


def with_arguments(count):
    names = [f"v{number}" for number in range(count)]
    lines = [
        *(f"{name} = 1" for name in names),
        "!$omp target map(total)",
        "total = 0",
        *(f"total = total + {name}" for name in names),
        "!$omp end target",
    ]
    return "\n".join([*lines, "print '(i0)', nint(total)", "end\n"])


def test_only_a_kernel_with_many_arguments_needs_newer_ptx(tmp_path):
    versions = [re.search(r"\.version (\S+)", built(tmp_path, with_arguments(n)).asm)[1] for n in (542, 543)]
    assert versions == ["7.8", "8.1"]


def test_more_arguments_than_cuda_passes_are_refused(tmp_path):
    with pytest.raises(Refusal, match="can take 4,094 variables, and this one has 4,095"):
        compiled(tmp_path, with_arguments(4094), "sm_90")


def test_a_large_array_is_on_no_threads_stack_and_a_stack_without_bound_is_told(tmp_path):
    result = built(tmp_path, PROGRAMS["thread_memory"])
    assert max(figures["stack_bytes"] for figures in result.resources.values()) < 1024
    assert any("ptxas warns: Stack size" in note for note in result.notes)


def test_a_teams_automatic_array_is_counted_on_the_heap(tmp_path):
    kernels = compiled(tmp_path, PROGRAMS["thread_memory"], "sm_90").device.kernels
    [memory] = (kernel.memory for kernel in kernels if "for_each_team" in kernel.name)
    assert [(need.name, need.is_for_team) for need in memory.heap] == [("col", True)]
    assert not memory.stack and not memory.is_stack_unbounded


@pytest.mark.parametrize(
    ("statement", "is_known"),
    [("call reads(m)", True), ("m = 3", False), ("call sets(m)", False)],
)
def test_a_size_is_taken_from_an_argument_only_if_the_kernel_keeps_it(statement, is_known, tmp_path):
    source = f"""
        !$omp target map(from: x)
        {statement}
        block
          real :: w(m)
          w = 1
          x = sum(w)
        end block
        !$omp end target
        end
        subroutine reads(m)
          if (m < 0) return
        end
        subroutine sets(m)
          m = 3
        end
    """
    [kernel] = compiled(tmp_path, source, "sm_90").device.kernels
    assert (bool(kernel.memory.stack), kernel.memory.is_stack_unbounded) == (is_known, not is_known)


def test_a_large_array_is_reduced_without_copies(tmp_path):
    result = built(tmp_path, PROGRAMS["large_reductions"])
    assert "malloc" not in result.asm
    assert sorted(figures["stack_bytes"] for figures in result.resources.values()) == [0, 0, 2048, 2048, 2400]


def test_c_maths_comes_from_libdevice_and_a_run_says_if_that_is_missing(tmp_path, monkeypatch):
    assert built(tmp_path, PROGRAMS["c_maths"]).unresolved == ()
    code = compiled(tmp_path, PROGRAMS["c_maths"], "sm_90").device
    require_maths(compile_to_run(code))
    monkeypatch.setattr(toolchain, "find_libdevice", lambda: None)
    with pytest.raises(Failure, match=r"need libdevice.*omp-lsp\[cuda\]"):
        require_maths(compile_to_run(code))


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_kernel_takes_many_arguments(device, tmp_path):
    assert run(tmp_path, with_arguments(600), device) == Ran(0, "600\n")


@pytest.mark.cuda
def test_a_heap_that_is_used_up_is_told(tmp_path):
    source = """
        real(8), allocatable :: w(:)
        n = 2000000000
        !$omp target private(w) map(from: x)
        allocate (w(n*1000_8))
        w(:9) = 1
        x = w(mod(n, 7) + 1)
        !$omp end target
        end
    """
    ran = run(tmp_path, source, "cuda")
    assert "main.f90:3: error: the GPU's heap is used up" in ran.output and "16,000,000,000,000" in ran.output


@pytest.mark.cuda
def test_a_stack_that_overflows_is_told(tmp_path):
    ran = run(tmp_path, PROGRAMS["thread_memory"].replace("levels = 60", "levels = 60000"), "cuda")
    assert "stack has no known bound" in ran.output


@pytest.mark.cuda
def test_a_kernel_prints_though_its_launch_blocks(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_LAUNCH_BLOCKING", "1")
    source = "!$omp target\nprint '(a)', 'here'\n!$omp end target\nend\n"
    assert run(tmp_path, source, "cuda") == Ran(0, "here\n")


@pytest.mark.cuda
def test_the_driver_says_why_it_rejects_a_module(tmp_path):
    code = compiled(tmp_path, with_arguments(1), gpu_arch()).device
    with pytest.raises(Failure, match=r"(?s)the kernel at \S*main.f90:2 .*nonsense"):
        CudaDevice(compile_to_run(code).replace(b"ret;", b"nonsense;"), False, code.kernels)
