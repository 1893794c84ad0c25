"""Repeats launches from their journals.

A time step launches the same kernels on the same data, and working out the maps each time would take longer
than a short kernel does. A launch is cached under its kernel, its sizes, the addresses that it maps and the
state of the data environment. It is used again only if the descriptors that it read are unchanged too.
Scalars that are passed by value are no part of the key, and are filled in for each launch.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Hashable, Sequence
from struct import Struct

from compiler_core.codegen import abi
from compiler_core.codegen.products import KernelCode
from compiler_core.records import immutable
from compiler_core.runtime.devices.interface import Device, LaunchShape
from compiler_core.runtime.devices.memory import words
from compiler_core.runtime.offload.environment import MapEntry
from compiler_core.runtime.offload.journal import Journal

ALL_MEMORY = memoryview((ctypes.c_char * 2**62).from_address(0))
"""An offset in it is an address."""

_MOST_REMEMBERED = 4096


class LaunchSite:
    """Tells the launches of one kernel apart by all that they map. Scalars passed by value may differ."""

    def __init__(self, count: int, map_types: int) -> None:
        flags = words(map_types, count).tolist()
        literal = [bool(flag & abi.LITERAL) for flag in flags]
        self._mapped = Struct("".join("8x" if is_literal else "q" for is_literal in literal)).unpack_from
        self._literals = Struct("".join("q" if is_literal else "8x" for is_literal in literal)).unpack_from
        passed = (flag for flag in flags if flag & abi.TARGET_PARAM)
        self._positions = [at for at, flag in enumerate(passed) if flag & abi.LITERAL]

    def key(self, bases: int, begins: int, sizes: int) -> tuple[int, ...]:
        mapped = self._mapped
        return mapped(ALL_MEMORY, bases) + mapped(ALL_MEMORY, begins) + mapped(ALL_MEMORY, sizes)

    def pass_literals(self, bases: int, passed: list[int]) -> None:
        for at, value in zip(self._positions, self._literals(ALL_MEMORY, bases), strict=True):
            passed[at] = value


@immutable
class CachedLaunch:
    activity: str
    kernel: str
    shape: LaunchShape
    passed: list[int]
    journal: Journal
    before: Sequence[Callable[[], None]]
    after: Sequence[Callable[[], None]]


def read_only_addresses(kernel: KernelCode, entries: Sequence[MapEntry], passed: Sequence[int]) -> set[int]:
    """The device addresses at which what the kernel leaves unchanged begins. An argument may point outside
    its section, or be empty or unused and so share its address with one that is changed."""
    parameters = [entry for entry in entries if entry.flags & abi.TARGET_PARAM]
    mapped = [entry for entry in entries if not entry.flags & (abi.LITERAL | abi.ATTACH)]

    def is_alone(entry: MapEntry) -> bool:
        others = (other for other in mapped if other is not entry)
        return not any(
            other.begin <= entry.begin < other.end or entry.begin <= other.begin < entry.end
            for other in others
        )

    unchanged = ((parameters[at], passed[at]) for at in kernel.unchanged)
    return {
        address + entry.begin - entry.base for entry, address in unchanged if entry.size and is_alone(entry)
    }


class LaunchCache:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._known: dict[Hashable, CachedLaunch] = {}

    def find(self, key: Hashable) -> CachedLaunch | None:
        launch = self._known.get(key)
        for memory, held in launch.journal.read if launch else ():
            if bytes(memory) != held:
                self._forget(key)
                return None
        return launch

    def repeat(self, launch: CachedLaunch) -> None:
        for step in launch.before:
            step()
        self._device.start(launch.kernel, launch.passed, launch.shape)
        self._device.wait()
        for step in launch.after:
            step()

    def remember(self, key: Hashable, launch: CachedLaunch) -> None:
        if len(self._known) == _MOST_REMEMBERED:
            self._forget(next(iter(self._known)))
        self._known[key] = launch

    def discard(self, journal: Journal) -> None:
        for allocation in journal.kept:
            self._device.memory.free(allocation)

    def _forget(self, key: Hashable) -> None:
        self.discard(self._known.pop(key).journal)
