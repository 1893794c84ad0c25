"""Runs the threads of a launch on the `cpu` device, in native code.

Handing work to a Python thread takes longer than a short kernel does. So the workers stay inside
`launcher.ll`, and each takes the next thread of the launch that nobody has. The caller does the same, so it
never waits for a worker to wake. One worker a core stays awake for a moment after a launch, for the next.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from threading import Thread

from compiler_core.codegen.products import KernelCode
from compiler_core.codegen.targets import runtime_source
from compiler_core.driver.forks import CORES
from compiler_core.driver.objects import Order
from compiler_core.project import store
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.mpi.launcher import own_rank

_USUAL_ARGUMENTS = 64
_SPINS = 400_000
"""How often a thread looks for what it awaits before it sleeps, which takes about 0.1 ms."""
_ENTRY_POINTS = "prepare", "serve", "begin", "await", "run", "close_pool"


class DeviceThread(ctypes.Structure):
    """`%Thread` in launcher.ll."""

    _fields_ = (("numbers", ctypes.c_int32 * 5), ("pointers", ctypes.c_void_p * 6))


class _Pool(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int32) for name in ("untaken", "unfinished", "asleep", "workers", "closes")),
        *((name, ctypes.c_void_p) for name in ("enter", "kernel", "threads")),
        *((name, ctypes.c_int32) for name in ("count", "resident")),
        ("locks", ctypes.c_int64 * 48),
    )


@cache
def spins_among(threads: int) -> int:
    """Waiting awake pays only if every thread has a core. Ranks share theirs."""
    return _SPINS if threads <= CORES and own_rank() is None else 0


def _room(kernels: Iterable[KernelCode]) -> int:
    """Each kernel is called with as many arguments. C's conventions let it ignore those that it lacks."""
    return max((_USUAL_ARGUMENTS, *(1 << len(kernel.arguments).bit_length() for kernel in kernels)))


def launcher_order(kernels: Iterable[KernelCode] = ()) -> Order:
    numbers = range(_room(kernels))
    caller = (
        "define internal void @call_kernel(ptr %kernel, ptr %all) {",
        *(f"%at.{n} = getelementptr i64, ptr %all, i32 {n}\n%w{n} = load i64, ptr %at.{n}" for n in numbers),
        f"call void %kernel(i64 0{''.join(f', i64 %w{n}' for n in numbers)})\nret void\n}}",
    )
    sources = runtime_source("pthreads"), Path(__file__).with_suffix(".ll").read_text()
    return Order("alone", "\n".join((*sources, *caller)))


@cache
def _library(binary: bytes) -> JitLibrary:
    """It stays loaded, since a worker may still be on its way out when its device has closed."""
    return JitLibrary(binary, _ENTRY_POINTS)


@cache
def _compiled(order: Order) -> bytes:
    return store.cached(order.key, order.compiled)


class Launcher:
    def __init__(self, kernels: Sequence[KernelCode], enter: int, binary: bytes | None = None) -> None:
        """`enter` is the device's `__omp_lsp_cpu_enter`. `binary` is that of `launcher_order`."""
        self._call: Callable[..., int] = _library(binary or _compiled(launcher_order(kernels))).call
        self._memory = (ctypes.c_uint64 * (ctypes.sizeof(_Pool) // 8 + _room(kernels)))()
        self._pool, self._address = _Pool.from_buffer(self._memory), ctypes.addressof(self._memory)
        self._pool.enter, self._has_begun = enter, False
        self._call("prepare", self._address)

    def load(
        self, kernel: int, arguments: Sequence[int], threads: ctypes.Array[DeviceThread], resident: int
    ) -> None:
        """The launch begins with `is_running` or `wait`."""
        pool, first = self._pool, ctypes.sizeof(_Pool) // 8
        self._memory[first : first + len(arguments)] = [*arguments]
        pool.kernel, pool.threads = kernel, ctypes.addressof(threads)
        pool.count, pool.resident, self._has_begun = len(threads), resident, False

    def is_running(self) -> bool:
        """The caller has other work, so the workers run all the threads."""
        if not self._has_begun:
            self._call("begin", self._address, self._helpers(self._pool.count))
            self._has_begun = True
        return bool(self._pool.unfinished)

    def wait(self) -> None:
        if self._has_begun:
            self._call("await", self._address, 0)
        else:
            self._call(
                "run", self._address, self._helpers(self._pool.count - 1), spins_among(self._pool.count)
            )

    def close(self) -> None:
        self._call("close_pool", self._address)

    def _helpers(self, wanted: int) -> int:
        while self._pool.workers < wanted:
            Thread(target=self._serve, args=(spins_among(self._pool.workers + 2),), daemon=True).start()
            self._pool.workers += 1
        return wanted

    def _serve(self, spins: int) -> None:
        self._call("serve", self._address, spins)
