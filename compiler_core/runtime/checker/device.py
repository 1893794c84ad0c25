"""The cpu device of a checked run."""

from __future__ import annotations

import mmap
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from compiler_core.codegen.products import KernelCode
from compiler_core.ir.passes.checks.sites import Level
from compiler_core.runtime.checker import states
from compiler_core.runtime.checker.native.races import TICK
from compiler_core.runtime.checker.shadow import Shadow, address_of, reserve
from compiler_core.runtime.devices.cpu import MOST_THREADS, CpuDevice
from compiler_core.runtime.devices.interface import LaunchRequest, LaunchShape
from compiler_core.runtime.devices.memory import LocalMemory, OutOfMemory
from compiler_core.runtime.offload.ranges import Range, Ranges

_LEAST_SLOT = 1 << 22
_LARGEST_KEPT = 1 << 26
"""Bytes of a freed block that stay in memory for the next of its size."""
_TEAMS = _THREADS = 2
"""The fewest that can race."""


@dataclass(eq=False, slots=True)
class Slot(Range):
    """Address space with one block in its middle."""

    memory: mmap.mmap
    address: int = 0
    size: int = 0
    is_own: bool = False
    """The block is no copy of the host's data."""


class SpacedMemory(LocalMemory):
    """Blocks lie far apart, so that an access beyond one neither harms another nor passes for it."""

    def __init__(self, shadow: Shadow) -> None:
        super().__init__()
        self._shadow, self.slots = shadow, Ranges[Slot]()
        self._free: defaultdict[int, list[Slot]] = defaultdict(list)

    def allocate(self, size: int) -> int:
        if not 0 < size <= self._room:
            raise OutOfMemory(size)
        span = max(_LEAST_SLOT, 8 << size.bit_length())
        if self._free[span]:
            slot = self._free[span].pop()
        else:
            begin = address_of(memory := reserve(span))
            slot = self.slots.add(Slot(begin, begin + span, memory, begin + span // 2))
        slot.size, self._room = size, self._room - size
        return slot.address

    def free(self, address: int) -> None:
        slot = self.slots.at(address)
        assert slot
        if slot.is_own:
            self._shadow.fill(address, slot.size, 0)
        if slot.size > _LARGEST_KEPT:
            slot.memory.madvise(mmap.MADV_DONTNEED)
        self._room += slot.size
        slot.size, slot.is_own = 0, False
        self._free[slot.end - slot.begin].append(slot)

    def make_own(self, address: int, is_set: bool) -> None:
        if slot := self.slots.at(address):
            slot.is_own = True
            self._shadow.fill(slot.address, slot.size, states.OWN | states.DEVICE_GOOD * is_set)


class CheckedDevice(CpuDevice):
    """It runs one team at a time, and gives a team several threads only where the pass says that it must."""

    resident_teams = 1

    def watch(
        self, shadow: Shadow, memory: SpacedMemory, threaded: Collection[str], on_start: Callable[[], None]
    ) -> None:
        self._shadow, self.memory, self._threaded, self._on_start = shadow, memory, threaded, on_start
        self._levels: dict[tuple[str, LaunchShape], int] = {}

    def shape(self, kernel: KernelCode, request: LaunchRequest) -> LaunchShape:
        teams = request.teams if request.teams > 0 else min(_TEAMS, request.trips or _TEAMS)
        threads = (
            request.thread_limit if request.thread_limit > 0 else max(kernel.threads_wanted or 0, _THREADS)
        )
        has_workers = kernel.name in self._threaded and kernel.threads_wanted is not None and threads > 1
        shape = LaunchShape(teams, min(threads, MOST_THREADS) + 1 if has_workers else 1)
        self._levels[kernel.name, shape] = Level.TEAMS * (teams > 1) + Level.THREADS * (threads > 1)
        return shape

    def start(self, kernel: str, arguments: Sequence[int], shape: LaunchShape) -> None:
        control = self._shadow.control
        if control.clock >= 2**63 and not control.tasks:
            self._shadow.forget_stamps()
        control.clock = control.kernel_start = control.clock + TICK
        control.levels = self._levels[kernel, shape]
        self._on_start()
        super().start(kernel, arguments, shape)
