"""Runs kernels that were built for `cpu`, each of their threads on a real one.

A kernel that crashes takes the process with it, so users' programs belong in a child.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Barrier
from typing import Any, Self

import llvmlite.binding as llvm

from compiler_core.codegen.layout import DESCRIPTOR_VERSION, Layout, aligned, type_code
from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.codegen.targets import MAX_THREADS, TARGETS, TEAM_BYTES_SYMBOL
from compiler_core.ir.types import Type

_POISON = 0xCD
_BARRIER_BYTES = 264
_TEAM_STATE_BYTES = 16
_ENTRY_POINTS = ("open", "close", "enter", "prepare_barrier")
_CORES = os.cpu_count() or 1


@dataclass(frozen=True, slots=True)
class Shape:
    teams: int
    threads: int
    """In each team. A generic kernel's main thread takes the last warp of them."""
    warp_size: int = 1
    cyclic: bool = False
    """Whether a loop without a schedule deals single iterations, rather than one block a thread."""

    def __post_init__(self) -> None:
        if self.teams < 1 or self.warp_size < 1 or not 1 <= self.threads <= MAX_THREADS:
            raise ValueError(f"a launch needs at least one team, of 1 to {MAX_THREADS} threads")


FAST = Shape(teams=_CORES, threads=1)
GPU_LIKE = Shape(teams=3, threads=27, warp_size=8, cyclic=True)
"""Several teams of several warps, the last of them partial, so that barriers and shuffles are exercised."""


class _Thread(ctypes.Structure):
    """`%thread` in cpu.ll."""

    _fields_ = (("numbers", ctypes.c_int32 * 6), ("pointers", ctypes.c_void_p * 5))


def descriptor(address: int, element: Type, bounds: Sequence[tuple[int, int]]) -> bytes:
    """Describes a contiguous array, given each dimension's lower and upper bound."""
    stride = Layout(TARGETS["cpu"]).size(element)
    data = struct.pack("PqiBbBB", address, stride, DESCRIPTOR_VERSION, len(bounds), type_code(element), 0, 0)
    for lower, upper in bounds:
        extent = max(upper - lower + 1, 0)
        data += struct.pack("qqq", lower, extent, stride)
        stride *= extent
    return data


class CpuProgram:
    """A loaded build. Use it in a `with` statement."""

    def __init__(self, code: DeviceCode, compiled: Compiled) -> None:
        if code.arch != "cpu" or compiled.binary is None:
            raise ValueError(f"a build for {code.arch} cannot run on the cpu device")
        if compiled.unresolved:
            raise ValueError(f"the kernels call undefined procedures: {', '.join(compiled.unresolved)}")
        self._kernels = {kernel.name: kernel for kernel in code.kernels}
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        builder = llvm.JITLibraryBuilder().add_object_img(compiled.binary).add_current_process()
        entry_points = (f"__omp_lsp_cpu_{name}" for name in _ENTRY_POINTS)
        for name in (*self._kernels, *code.variables, *entry_points, TEAM_BYTES_SYMBOL):
            builder.export_symbol(name)
        self._jit = llvm.create_lljit_compiler()
        self._library = builder.link(self._jit, "kernels")

    def __enter__(self) -> Self:
        self._call("open")
        return self

    def __exit__(self, *_: object) -> None:
        self._call("close")

    def address_of(self, symbol: str) -> int:
        return int(self._library[symbol])

    def launch(self, kernel: str, arguments: Sequence[int | bytes], shape: Shape = FAST) -> None:
        """Runs a kernel to its end. After `dyn_ptr`, each argument is an address or a value's bytes."""
        expected = len(self._kernels[kernel].arguments) - 1
        if len(arguments) != expected:
            raise ValueError(f"{kernel} takes {expected} arguments, not {len(arguments)}")
        words = [
            0,
            *(each if isinstance(each, int) else int.from_bytes(each, "little") for each in arguments),
        ]
        function = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * len(words))(self.address_of(kernel))
        # As on a GPU, only some teams are resident at once, and each later team reuses one's memory.
        resident = min(shape.teams, max(_CORES, 2))
        memory: list[Any] = []
        teams = [(self._team(shape, memory), Barrier(shape.threads)) for _ in range(resident)]

        def run(slot: int, number: int) -> None:
            pointers, team_done = teams[slot]
            for team in range(slot, shape.teams, resident):
                numbers = number, shape.threads, team, shape.teams, shape.warp_size, shape.cyclic
                thread = _Thread(numbers, pointers[number // shape.warp_size])
                self._call("enter", ctypes.addressof(thread))
                function(*words)
                team_done.wait()

        with ThreadPoolExecutor(resident * shape.threads) as pool:
            runs = [
                pool.submit(run, slot, number) for slot in range(resident) for number in range(shape.threads)
            ]
        for each in runs:
            each.result()

    def _team(self, shape: Shape, memory: list[Any]) -> list[tuple[int, ...]]:
        """For each warp, the pointers of its threads. `memory` keeps alive what they point to."""

        def allocate(size: int, fill: int) -> int:
            memory.append(ctypes.create_string_buffer(bytes([fill]) * (size + 16)))
            return aligned(ctypes.addressof(memory[-1]), 16)

        def barrier() -> int:
            address = allocate(_BARRIER_BYTES, 0)
            self._call("prepare_barrier", address)
            return address

        size = ctypes.c_int64.from_address(self.address_of(TEAM_BYTES_SYMBOL)).value
        team = allocate(_TEAM_STATE_BYTES, _POISON), allocate(size, _POISON), barrier()
        warps = range(0, shape.threads, shape.warp_size)
        return [(*team, barrier(), allocate(4 * shape.warp_size, _POISON)) for _ in warps]

    def _call(self, entry_point: str, *addresses: int) -> None:
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * len(addresses))
        if status := prototype(self.address_of(f"__omp_lsp_cpu_{entry_point}"))(*addresses):
            raise OSError(status, os.strerror(status))
