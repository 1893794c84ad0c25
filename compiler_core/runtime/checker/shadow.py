"""The shadow memory and the hooks, as Python uses them."""

from __future__ import annotations

import ctypes
import mmap
from contextlib import suppress
from pathlib import Path

from compiler_core.runtime.checker import states
from compiler_core.runtime.checker.native import layout as planes
from compiler_core.runtime.checker.native.layout import Alarm, Control, Layout, Pending
from compiler_core.runtime.checker.native.library import Hooks
from compiler_core.runtime.checker.native.races import TICK
from compiler_core.runtime.devices.memory import view, word, words
from compiler_core.runtime.outcomes import Failure

_NO_RESERVE = 0x4000
_LIBC = ctypes.CDLL(None)


def reserve(size: int) -> mmap.mmap:
    """Address space, which takes memory only where it is written."""
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)


def address_of(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def _thread_key(destructor: object = None) -> int:
    key = ctypes.c_uint32()
    _LIBC.pthread_key_create(ctypes.byref(key), destructor)
    return key.value


class Shadow:
    def __init__(self, hooks: Hooks, sites: int, counts: Path, shares_memory: bool) -> None:
        """The sites' counts are kept in a file, which outlasts a crash."""
        try:
            self._planes = reserve(planes.SHADOW_BYTES)
        except OSError as error:
            need = f"{planes.SHADOW_BYTES >> 40} TiB of address space, though little of it as memory"
            raise Failure(f"a checked run needs {need}: {error.strerror}; see `ulimit -v`") from None
        with suppress(OSError):
            self._planes.madvise(mmap.MADV_NOHUGEPAGE)
        self._planes.madvise(mmap.MADV_DONTDUMP)
        with counts.open("w+b") as file:
            file.truncate(8 + 8 * len(Alarm) * sites)
            self._counts = mmap.mmap(file.fileno(), 0)
        self._scalars, self._scratch = reserve(8 * sites), reserve(planes.SCRATCH_BYTES)
        self.control = Control(list_key=_thread_key(_LIBC.free), thread_key=_thread_key(), clock=TICK)
        self.host_pending, self.device_pending = ((Pending * planes.MOST_PENDING)() for _ in range(2))
        self.layout = Layout(
            address_of(self._planes),
            ctypes.addressof(self.control),
            address_of(self._counts),
            address_of(self._scalars),
            ctypes.addressof(self.host_pending),
            ctypes.addressof(self.device_pending),
            address_of(self._scratch),
            shares_memory,
        )
        self.hooks = hooks
        hooks.load(self.layout)
        self.fill(
            self.layout.scratch, planes.SCRATCH_BYTES, states.OWN | states.OF_THREAD | states.DEVICE_GOOD
        )

    @property
    def last_site(self) -> int:
        return words(self.layout.counts, 1)[0]

    def states(self, address: int, size: int) -> memoryview:
        return view(self.layout.state(address), size)

    def fill(self, address: int, size: int, state: int) -> None:
        ctypes.memset(self.layout.state(address), state, size)

    def change(self, address: int, size: int, table: bytes, source: int | None = None) -> None:
        """To what the table has for their own states, or for those at `source`."""
        pointer = ctypes.cast(ctypes.c_char_p(table), ctypes.c_void_p).value or 0
        self.hooks.call("translate", source or address, address, size, pointer)

    def survey(self, address: int, size: int) -> tuple[int, int]:
        """The bits that some of the states have, and those that all have."""
        every, some = divmod(self.hooks.call("survey", address, size), 256)
        return some, every

    def guard_within(self, address: int, size: int) -> int | None:
        start = self.layout.state(address) - self.layout.base
        found = self._planes.find(bytes([states.GUARD]), start, start + size)
        return None if found < 0 else address + found - start

    def writer(self, address: int) -> int:
        return view(self.layout.writer(address), 4).cast("I")[0]

    def copy_writers(self, source: int, address: int, size: int) -> None:
        ctypes.memmove(self.layout.writer(address), self.layout.writer(source), size)

    def shift(self, device: int) -> int:
        shift = words(self.layout.page_shift(device), 1)[0]
        return words(self.layout.fine_shift(device), 1)[0] if shift == planes.FINE else shift

    def set_shift(self, device: int, size: int, shift: int, has_own_pages: bool) -> None:
        def fill(first: int, last: int, value: int) -> None:
            view(first, last + 8 - first)[:] = word(value) * ((last - first) // 8 + 1)

        ends = device, device + size - 1
        first, last = map(self.layout.page_shift, ends)
        fill(first, last, shift if has_own_pages else planes.FINE)
        if not has_own_pages:
            first, last = map(self.layout.fine_shift, ends)
            fill(first, last, shift)

    def forget_stamps(self) -> None:
        self._planes.madvise(mmap.MADV_DONTNEED, planes.STAMPS, planes.STAMP_BYTES)
        self.control.clock = TICK
