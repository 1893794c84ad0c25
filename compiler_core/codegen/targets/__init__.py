"""What differs between targets, and the device runtime.

The runtime is LLVM IR that the driver links into each build. `runtime.ll` has the logic of teams, workers and
reductions, written once over about ten primitives such as thread ids, the barrier and the shuffle.
`nvptx.ll`, `amdgpu.ll` and `cpu.ll` each supply those. So the `cpu` device tests nearly all that a GPU runs.
`host.ll` is the runtime of the host's own threads.
"""

from __future__ import annotations

import platform
import sys
from dataclasses import replace
from pathlib import Path

from compiler_core.codegen.arch import Family
from compiler_core.ir.types import Float, Integer, Type
from compiler_core.records import immutable


@immutable
class Target:
    title: str
    triple: str | None
    """None is the machine that we run on."""
    kernel_convention: str
    is_gpu: bool
    is_simt: bool
    """Whether neighbouring iterations go to neighbouring threads, rather than to one thread's vectors."""
    stack_space: int
    atomic_scope: str
    lockstep_lanes: int
    """How many threads may share a program counter, so that one cannot wait for another."""
    maths_names: dict[int, str]
    """How the maths library spells a C function, by the width of its reals."""
    missing_types: frozenset[Type]
    has_clock: bool = True
    has_atomics_on_stack: bool = True
    largest_on_stack: int = sys.maxsize
    """Bytes. CUDA reserves a stack for every thread that the GPU can hold, however few are launched."""
    is_host: bool = False

    @property
    def max_warps(self) -> int:
        return 32 if self.is_gpu else MAX_THREADS

    @property
    def global_space(self) -> int:
        return 1 if self.is_gpu else 0


MAX_THREADS = 1024
USUAL_THREADS = 128
TEAM_SPACE = 3
TEAM_BYTES_SYMBOL = "__omp_lsp_team_bytes"

_WIDE_REALS = frozenset[Type]({Float(80), Float(128)})
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")

TARGETS: dict[Family, Target] = {
    "nvptx": Target(
        title="NVIDIA GPUs",
        triple="nvptx64-nvidia-cuda",
        kernel_convention="ptx_kernel",
        is_gpu=True,
        is_simt=True,
        stack_space=0,
        atomic_scope='syncscope("device") ',
        lockstep_lanes=1,
        maths_names={32: "__nv_{}f", 64: "__nv_{}"},
        missing_types=_WIDE_REALS,
        has_atomics_on_stack=False,
        largest_on_stack=32 * 1024,
    ),
    "amdgpu": Target(
        title="AMD GPUs",
        triple="amdgcn-amd-amdhsa",
        kernel_convention="amdgpu_kernel",
        is_gpu=True,
        is_simt=True,
        stack_space=5,
        atomic_scope='syncscope("agent") ',
        lockstep_lanes=64,
        maths_names={32: "__ocml_{}_f32", 64: "__ocml_{}_f64"},
        # Its 128-bit integers are not aligned as the host's are.
        missing_types=_WIDE_REALS | {Integer(128)},
        has_clock=False,  # Only the driver knows how fast its counter runs.
    ),
    "cpu": Target(
        title="this processor",
        triple=None,
        kernel_convention="ccc",
        is_gpu=False,
        is_simt=False,
        stack_space=0,
        atomic_scope="",
        lockstep_lanes=1,
        maths_names={32: "{}f", 64: "{}", 80: "{}l", 128: "{}f128"},
        missing_types=frozenset() if IS_X86 else frozenset({Float(80)}),
    ),
}
HOST = replace(TARGETS["cpu"], is_host=True)


def runtime_source(name: str) -> str:
    """The LLVM IR in one of the files beside this."""
    return Path(__file__).with_name(f"{name}.ll").read_text()
