"""Where the shadow is, and the structures that the hooks share with Python.

The shadow is a few *planes* of address space, which take memory only where they are touched. An address
finds its entry in each by its low 44 bits:

    STATES    a byte of `states` for each byte
    WRITERS   the site that last wrote each 4 bytes
    SHIFTS    for each page of the device's memory, the distance to the host's copy of it
    STAMPS    for each of a kernel's elements, when it was last written and read; one plane for each size

The planes are at a fixed distance from `Layout.base`.
"""

from __future__ import annotations

import ctypes
from enum import IntEnum
from typing import TypeVar

from compiler_core.ir.passes.checks.sites import SITE_BITS
from compiler_core.records import immutable
from compiler_core.runtime.checker.native.words import Function, Word

SITE_MASK = (1 << SITE_BITS) - 1
ADDRESS_MASK = 2**44 - 1
PAGE_BITS, FINE_BITS = 12, 4
STAMP_MASK = 2**36 - 1

STATES = 0
WRITERS = STATES + 2**44
STAMPS = WRITERS + 2**44
STAMP_BYTES = 4 * 16 * (STAMP_MASK + 1)
FINE_SHIFTS = STAMPS + STAMP_BYTES
SHIFTS = FINE_SHIFTS + 2**43
SHADOW_BYTES = SHIFTS + 2**35 + 2**12

FINE = 1
"""In place of a shift: the page holds several variables, and `FINE_SHIFTS` has one for each 16 bytes."""
UNWATCHED = 2
"""In place of a shift: the data is too large to shadow."""

MOST_LISTED = 1 << 16
"""Calls in progress and live variables, for each thread. Each is an address, a size and a site."""
LISTED_BYTES = 24
MOST_PENDING = 4096
SCRATCH_BYTES = 1 << 20


class Alarm(IntEnum):
    """Why a hook calls Python. Each has a count at each site."""

    BAD_ON_HOST = 0
    BAD_ON_DEVICE = 1
    NOT_ON_DEVICE = 2
    OUT_OF_BOUNDS = 3
    RACE = 4
    PENDING = 5
    DIES_MAPPED = 6
    SYNCHRONISES = 7


class Pending(ctypes.Structure):
    """Addresses that a task which nothing has waited for may still be using."""

    _fields_ = tuple((name, ctypes.c_uint64) for name in ("begin", "end", "writes", "first", "last", "task"))
    """A kernel has the stamps from `first` to `last`, and uses only what bears one. A copy has none."""


class Control(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in (
            *("alarm", "on_wait", "on_unseen"),  # Functions of Python.
            *("list_key", "thread_key"),  # Those of pthreads, since the JIT has no thread-local variables.
            *(
                "clock",
                "kernel_start",
                "levels",
            ),  # `levels` are those at which iterations count as concurrent.
            *("host_pending", "device_pending", "tasks"),  # How many there are of each.
        )
    )


Address = TypeVar("Address", Word, int)


@immutable
class Layout:
    base: int
    control: int
    counts: int
    """The last site that was passed, then 8 words for each site."""
    scalars: int
    """For each site of a scalar that is passed by value, the host's address."""
    host_pending: int
    device_pending: int
    scratch: int
    """Takes the accesses that are out of bounds."""
    shares_memory: bool

    def field(self, name: str) -> int:
        return self.control + int(getattr(Control, name).offset)

    def count(self, site: Word, why: Word | int) -> Word:
        return ((site & SITE_MASK) * len(Alarm) + why + 1 << 3) + self.counts

    def state(self, address: Address) -> Address:
        return (address & ADDRESS_MASK) + (self.base + STATES)

    def writer(self, address: Address) -> Address:
        return (address & (ADDRESS_MASK - 3)) + (self.base + WRITERS)

    def page_shift(self, address: Address) -> Address:
        return ((address & ADDRESS_MASK) >> PAGE_BITS << 3) + (self.base + SHIFTS)

    def fine_shift(self, address: Address) -> Address:
        return ((address & ADDRESS_MASK) >> FINE_BITS << 3) + (self.base + FINE_SHIFTS)

    def stamps(self, address: Word, size: int) -> Word:
        """The writer's, and then the reader's. Accesses of different sizes never meet."""
        plane = size.bit_length() - 1
        return ((address >> plane & STAMP_MASK) << 4) + (self.base + STAMPS + plane * STAMP_BYTES // 4)

    def shift(self, f: Function, address: Word) -> Word:
        shift = f.cell(f.load(self.page_shift(address)))
        with f.rarely(shift.get().equals(FINE)):
            shift.set(f.load(self.fine_shift(address)))
        return shift.get()


def in_each_byte(bits: int, size: int) -> int:
    return int.from_bytes(bytes([bits]) * size, "little")
