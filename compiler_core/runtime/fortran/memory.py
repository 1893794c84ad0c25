"""Fortran's values as the bytes of a program's memory."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator

from compiler_core.records import NamedTuple
from compiler_core.sema.layout_rules import real_layout

ABSENT = memoryview(bytearray())
"""An optional argument that is not there, as opposed to one that is empty."""

_WRITABLE = 0x200
_view = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_ssize_t, ctypes.c_int)(
    ("PyMemoryView_FromMemory", ctypes.pythonapi)
)


def memory_at(address: int, size: int) -> memoryview:
    return _view(address, max(size, 0), _WRITABLE) if address else ABSENT


def load_text(memory: memoryview) -> str:
    return str(memory, "latin-1")


def store_text(memory: memoryview, text: str) -> None:
    """Cuts it or pads it, as assignment does."""
    memory[:] = text[: len(memory)].ljust(len(memory)).encode("latin-1")


def to_system(text: str) -> str:
    return os.fsdecode(text.encode("latin-1"))


def from_system(text: str) -> str:
    return os.fsencode(text).decode("latin-1")


def load_integer(memory: memoryview) -> int:
    return int.from_bytes(memory, "little", signed=True)


def store_integer(memory: memoryview, number: int) -> None:
    """Wraps it around. A logical value is the integer 0 or 1."""
    memory[:] = (number % (1 << 8 * len(memory))).to_bytes(len(memory), "little")


class IoItem(NamedTuple):
    """One scalar of an input or output list."""

    category: str
    kind: int
    memory: memoryview

    def parts(self) -> tuple[IoItem, ...]:
        if self.category != "complex":
            return (self,)
        half = len(self.memory) // 2
        return IoItem("real", self.kind, self.memory[:half]), IoItem("real", self.kind, self.memory[half:])


def items_in(category: str, memory: memoryview, kind_or_count: int) -> Iterator[IoItem]:
    """Strings come with their count, as they may be empty, and the rest with their kind."""
    if category == "character":
        kind, count, size = 1, kind_or_count, len(memory) // max(kind_or_count, 1)
    else:
        kind = kind_or_count
        part = real_layout(kind).size
        size = {"real": part, "complex": 2 * part}.get(category, kind)
        count = len(memory) // size
    return (IoItem(category, kind, memory[at * size : (at + 1) * size]) for at in range(count))


def swap_bytes(category: str, memory: memoryview, kind_or_count: int) -> None:
    """Reverses the bytes of each number in these items."""
    size = 1 if category == "character" else real_layout(kind_or_count).size
    data = bytes(memory)
    for at in range(size):
        memory[at::size] = data[size - 1 - at :: size]
