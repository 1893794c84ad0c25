"""Runs kernels that were built for `cpu`, each of their threads on a real one.

A kernel that crashes takes the process with it, so users' programs belong in a child.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from threading import Barrier, Lock, Thread
from typing import Any, NamedTuple, Self

from compiler_core.codegen.products import DeviceCode, KernelCode
from compiler_core.codegen.targets import MAX_THREADS, TEAM_BYTES_SYMBOL
from compiler_core.runtime.devices.interface import LaunchRequest, LaunchShape, gpu_shape
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.memory import LocalMemory, Memory, poisoned
from compiler_core.sema.layout_rules import aligned

_BARRIER_BYTES = 264
_TEAM_STATE_BYTES = 16
_ENTRY_POINTS = ("open", "close", "enter", "prepare_barrier")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_RESIDENT_TEAMS = max(CORES, 2)
MOST_THREADS = 32
"""In a team. More would only wait for a core."""

FAST = LaunchShape(teams=_RESIDENT_TEAMS, threads=1)
GPU_LIKE = LaunchShape(teams=3, threads=27, warp_size=8)
"""Several teams of several warps, the last of them partial, so that barriers and shuffles are exercised."""


class _Thread(ctypes.Structure):
    """`%thread` in cpu.ll."""

    _fields_ = (("numbers", ctypes.c_int32 * 5), ("pointers", ctypes.c_void_p * 5))


class _Team(NamedTuple):
    pointers: list[tuple[int, int, int, int, int]]
    """Those of `%thread`, for each warp."""
    done: Barrier


class _Runner:
    """A thread for one piece of work at a time. A pool of futures would cost more than a short kernel."""

    def __init__(self) -> None:
        self._work: Callable[[], None] | None = None
        self._error: Exception | None = None
        self._idle, self.busy = Lock(), Lock()
        self._idle.acquire()
        Thread(target=self._serve, daemon=True).start()

    def start(self, work: Callable[[], None] | None) -> None:
        """None ends the thread."""
        self.busy.acquire()
        self._work = work
        self._idle.release()

    def wait(self) -> None:
        with self.busy:
            error, self._error = self._error, None
        if error:
            raise error

    def _serve(self) -> None:
        while self._idle.acquire() and self._work:
            try:
                self._work()
            except Exception as error:
                self._error = error
            self.busy.release()


class CpuDevice:
    """A loaded build. Use it in a `with` statement."""

    resident_teams = _RESIDENT_TEAMS

    def __init__(
        self,
        code: DeviceCode,
        binary: bytes | JitLibrary,
        like_gpu: bool = False,
        imports: Mapping[str, int] = {},
    ) -> None:
        self.memory: Memory = LocalMemory()
        self._like_gpu = like_gpu
        entry_points = (f"__omp_lsp_cpu_{name}" for name in _ENTRY_POINTS)
        kernels = (kernel.name for kernel in code.kernels)
        exports = *kernels, *code.variables, *entry_points, TEAM_BYTES_SYMBOL
        self._library = JitLibrary(binary, exports, imports) if isinstance(binary, bytes) else binary
        self._runners: list[_Runner] = []
        self._runs: list[_Runner] = []
        self._first: Callable[[], None] | None = None
        """The first thread's work, which the caller of `wait` does unless it has a mailbox to serve."""
        self._team_bytes = ctypes.c_int64.from_address(self.address_of(TEAM_BYTES_SYMBOL)).value
        self._teams: dict[tuple[int, int, int], _Team] = {}
        self._team_memory: list[Any] = []

    def __enter__(self) -> Self:
        self._call("open")
        return self

    def __exit__(self, *_: object) -> None:
        while self._runners:
            self._runners.pop().start(None)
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
        # As on a GPU, only some teams are resident at once, and each later team reuses one's memory.
        resident = min(shape.teams, self.resident_teams)
        teams = [self._team(slot, shape) for slot in range(resident)]

        def run(slot: int, number: int) -> None:
            pointers = teams[slot].pointers[number // shape.warp_size]
            for team in range(slot, shape.teams, resident):
                if team != slot:
                    teams[slot].done.wait()
                thread = _Thread((number, shape.threads, team, shape.teams, shape.warp_size), pointers)
                self._call("enter", ctypes.addressof(thread))
                self._library.call(kernel, 0, *arguments)

        self._first, *others = (
            partial(run, slot, n) for slot in range(resident) for n in range(shape.threads)
        )
        self._runs = []
        for thread_work in others:
            self._hand_over(thread_work)

    def _hand_over(self, work: Callable[[], None]) -> None:
        if len(self._runs) == len(self._runners):
            self._runners.append(_Runner())
        self._runs.append(runner := self._runners[len(self._runs)])
        runner.start(work)

    def is_running(self) -> bool:
        if self._first:
            self._hand_over(self._first)
            self._first = None
        return any(runner.busy.locked() for runner in self._runs)

    def wait(self) -> None:
        if self._first:
            self._first()
        for runner in self._runs:
            runner.wait()

    def _team(self, slot: int, shape: LaunchShape) -> _Team:
        def allocate(size: int) -> int:
            self._team_memory.append(ctypes.create_string_buffer(poisoned(size + 16)))
            return aligned(ctypes.addressof(self._team_memory[-1]), 16)

        def barrier() -> int:
            address = allocate(_BARRIER_BYTES)
            self._call("prepare_barrier", address)
            return address

        key = slot, shape.threads, shape.warp_size
        if key not in self._teams:
            shared = allocate(_TEAM_STATE_BYTES), allocate(self._team_bytes), barrier()
            warps = range(0, shape.threads, shape.warp_size)
            pointers = [(*shared, barrier(), allocate(4 * shape.warp_size)) for _ in warps]
            self._teams[key] = _Team(pointers, Barrier(shape.threads))
        self.memory.poison(self._teams[key].pointers[0][1], self._team_bytes)
        return self._teams[key]

    def _call(self, entry_point: str, *addresses: int) -> None:
        if status := self._library.call(f"__omp_lsp_cpu_{entry_point}", *addresses):
            raise OSError(status, os.strerror(status))
