"""Runs kernels that were built for `cpu`, each of their threads on a real one.

A kernel that crashes takes the process with it, so users' programs belong in a child.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

from compiler_core.codegen.products import DeviceCode, KernelCode
from compiler_core.codegen.targets import MAX_THREADS, TEAM_BYTES_SYMBOL
from compiler_core.driver.forks import CORES
from compiler_core.records import NamedTuple
from compiler_core.runtime.devices.interface import LaunchRequest, LaunchShape, gpu_shape
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.launcher import DeviceThread, Launcher, spins_among
from compiler_core.runtime.devices.memory import LocalMemory, Memory, poisoned
from compiler_core.sema.layout_rules import aligned

_BARRIER_BYTES, _SPINS_IN_BARRIER = 264, 248
_TEAM_STATE_BYTES = 16
_ENTRY_POINTS = ("open", "close", "enter", "prepare_barrier")
_MOST_SHAPES = 256
_RESIDENT_TEAMS = max(CORES, 2)
MOST_THREADS = 32
"""In a team. More would only wait for a core."""

FAST = LaunchShape(teams=_RESIDENT_TEAMS, threads=1)
GPU_LIKE = LaunchShape(teams=3, threads=27, warp_size=8)
"""Several teams of several warps, the last of them partial, so that barriers and shuffles are exercised."""


class _Teams(NamedTuple):
    """Those of a launch that run at once."""

    threads: ctypes.Array[DeviceThread]
    memories: list[int]


class CpuDevice:
    """A loaded build. Use it in a `with` statement."""

    resident_teams = _RESIDENT_TEAMS

    def __init__(
        self,
        code: DeviceCode,
        binary: bytes | JitLibrary,
        like_gpu: bool = False,
        imports: Mapping[str, int] = {},
        launcher: bytes | None = None,
    ) -> None:
        self.memory: Memory = LocalMemory()
        self._like_gpu = like_gpu
        entry_points = (f"__omp_lsp_cpu_{name}" for name in _ENTRY_POINTS)
        kernels = (kernel.name for kernel in code.kernels)
        exports = *kernels, *code.variables, *entry_points, TEAM_BYTES_SYMBOL
        self._library = JitLibrary(binary, exports, imports) if isinstance(binary, bytes) else binary
        self._launcher = Launcher(code.kernels, self.address_of("__omp_lsp_cpu_enter"), launcher)
        self._team_bytes = ctypes.c_int64.from_address(self.address_of(TEAM_BYTES_SYMBOL)).value
        self._teams: dict[LaunchShape, _Teams] = {}
        self._pointers: dict[tuple[int, ...], list[tuple[int, ...]]] = {}
        self._team_memory: list[Any] = []

    def __enter__(self) -> Self:
        self._call("open")
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.close()
        self._call("close")

    def address_of(self, symbol: str) -> int:
        return self._library.address_of(symbol)

    def host_visible(self, size: int) -> int:
        return int(ctypes.memset(self.memory.allocate(size), 0, size))

    def shape(self, kernel: KernelCode, request: LaunchRequest) -> LaunchShape:
        """About one thread a core, unless the program asks for more."""
        if self._like_gpu:
            return gpu_shape(kernel, request, GPU_LIKE, MOST_THREADS, lambda _: GPU_LIKE.teams)
        teams = request.teams if request.teams > 0 else min(FAST.teams, request.trips or FAST.teams)
        if kernel.threads_wanted is None:
            return LaunchShape(teams, 1)
        threads = max(_RESIDENT_TEAMS // teams, min(kernel.threads_wanted, MOST_THREADS), 1)
        if request.thread_limit > 0:
            threads = min(request.thread_limit, max(threads, MOST_THREADS))
        return LaunchShape(teams, min(threads + (kernel.execution == "generic" and threads > 1), MAX_THREADS))

    def start(self, kernel: str, arguments: Sequence[int], shape: LaunchShape) -> None:
        threads, memories = self._teams.get(shape) or self._resident(shape)
        for memory in memories if self._team_bytes else ():
            self.memory.poison(memory, self._team_bytes)
        self._launcher.load(self.address_of(kernel), arguments, threads, len(memories))

    def is_running(self) -> bool:
        return self._launcher.is_running()

    def wait(self) -> None:
        self._launcher.wait()

    def _resident(self, shape: LaunchShape) -> _Teams:
        """As on a GPU, only some teams are resident at once, and each later team reuses one's memory."""
        resident = min(shape.teams, self.resident_teams)
        teams = [self._team(slot, shape, resident * shape.threads) for slot in range(resident)]
        threads = [
            DeviceThread((n, shape.threads, slot, shape.teams, shape.warp_size), warps[n // shape.warp_size])
            for slot, warps in enumerate(teams)
            for n in range(shape.threads)
        ]
        if len(self._teams) == _MOST_SHAPES:
            self._teams.clear()
        self._teams[shape] = _Teams((DeviceThread * len(threads))(*threads), [warps[0][1] for warps in teams])
        return self._teams[shape]

    def _team(self, slot: int, shape: LaunchShape, at_once: int) -> list[tuple[int, ...]]:
        """The pointers of a thread, for each warp."""

        def allocate(size: int) -> int:
            self._team_memory.append(ctypes.create_string_buffer(poisoned(size + 16)))
            return aligned(ctypes.addressof(self._team_memory[-1]), 16)

        def barrier() -> int:
            address = allocate(_BARRIER_BYTES)
            self._call("prepare_barrier", address)
            ctypes.c_int32.from_address(address + _SPINS_IN_BARRIER).value = spins_among(at_once)
            return address

        key = slot, shape.threads, shape.warp_size, spins_among(at_once)
        if key not in self._pointers:
            shared, ended = (allocate(_TEAM_STATE_BYTES), allocate(self._team_bytes), barrier()), barrier()
            warps = range(0, shape.threads, shape.warp_size)
            self._pointers[key] = [(*shared, barrier(), allocate(4 * shape.warp_size), ended) for _ in warps]
        return self._pointers[key]

    def _call(self, entry_point: str, *addresses: int) -> None:
        if status := self._library.call(f"__omp_lsp_cpu_{entry_point}", *addresses):
            raise OSError(status, os.strerror(status))
