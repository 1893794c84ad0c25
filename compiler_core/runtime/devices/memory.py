"""The memories that data moves between."""

from __future__ import annotations

import ctypes
import os
from typing import Protocol

from compiler_core.runtime.outcomes import Failure

POISON = -999_999
"""Fills each aligned 4 bytes of fresh device memory. As a real of 4 or 8 bytes it is a NaN."""

Bytes = bytes | bytearray | memoryview

_WRITABLE = 0x200
_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)
_libc = ctypes.CDLL(None)
aligned_alloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("aligned_alloc", _libc))
free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("free", _libc))
_fill_words = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int32, ctypes.c_size_t)(("wmemset", _libc))


class OutOfMemory(Failure):
    def __init__(self, size: int) -> None:
        super().__init__(f"the device is out of memory: it has no room for {size:,} more bytes")


class Memory(Protocol):
    def allocate(self, size: int) -> int:
        """Raises `OutOfMemory`."""

    def free(self, address: int) -> None: ...

    def poison(self, address: int, size: int) -> None: ...

    def write(self, address: int, data: Bytes) -> None: ...

    def send(self, start: int, size: int, destination: Memory, address: int) -> None:
        """Copies with no buffer in between."""


def view(address: int, size: int) -> memoryview:
    found: memoryview = _view(address, size, _WRITABLE) if size > 0 else memoryview(bytearray())
    return found


def words(address: int, count: int) -> memoryview:
    return view(address, 8 * count).cast("q")


def aligned_words(address: int, size: int) -> tuple[int, int]:
    """The first address and the number of the whole 4-byte words in a range."""
    first = address + -address % 4
    return first, max(address + size - first, 0) // 4


def poisoned(size: int) -> bytes:
    return (POISON.to_bytes(4, "little", signed=True) * (size // 4 + 1))[:size]


def word(value: int) -> bytes:
    return (value % 2**64).to_bytes(8, "little")


class LocalMemory:
    """This process's. It gives out at most half of the machine's, since the system would kill us for more."""

    def __init__(self) -> None:
        self._room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        self._sizes: dict[int, int] = {}

    def allocate(self, size: int) -> int:
        address: int | None = aligned_alloc(64, -(-size // 64) * 64) if 0 < size <= self._room else None
        if not address:
            raise OutOfMemory(size)
        self._room -= size
        self._sizes[address] = size
        return address

    def free(self, address: int) -> None:
        self._room += self._sizes.pop(address)
        free(address)

    def poison(self, address: int, size: int) -> None:
        first, count = aligned_words(address, size)
        _fill_words(first, POISON, count)

    def read(self, address: int, size: int) -> Bytes:
        """The result may change with the memory."""
        return view(address, size)

    def write(self, address: int, data: Bytes) -> None:
        view(address, len(data))[:] = data

    def send(self, start: int, size: int, destination: Memory, address: int) -> None:
        destination.write(address, self.read(start, size))
