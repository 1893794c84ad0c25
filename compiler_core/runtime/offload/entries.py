"""Reads the arrays in which compiled code lists what a construct maps, and gives a `MapEntry` for each row.

`codegen/entries.py` writes those arrays. Two kinds of row become several entries. One with a mapper is passed
to that compiled function, which calls `push` for each component. A section with gaps is split into its
contiguous parts.
"""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

from compiler_core.codegen import abi
from compiler_core.codegen.products import SourcePosition
from compiler_core.runtime.devices.memory import Bytes, view, words
from compiler_core.runtime.offload.environment import MapEntry

_Mapper = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)
_SOURCE_IN_IDENT = 2
_PARENT_NUMBERS = (1 << 64 - abi.MEMBER_SHIFT) - 1
"""A map type has room for no more, so they repeat: a number means the nearest earlier entry that has it."""


@cache
def _fields(address: int) -> list[str]:
    return ctypes.string_at(address).decode("utf-8", "surrogateescape").split(";")


@cache
def position(ident: int) -> SourcePosition:
    *file, _procedure, line, _column, _, _ = _fields(words(ident, 3)[_SOURCE_IN_IDENT])[1:]
    return SourcePosition(";".join(file), int(line))


def with_parents(entries: Sequence[MapEntry]) -> list[MapEntry]:
    numbers = enumerate(entry.flags % 2**64 >> abi.MEMBER_SHIFT for entry in entries)
    parents = {at - (at - number + 1) % _PARENT_NUMBERS for at, number in numbers if number}
    return [entry._replace(is_parent=True) if at in parents else entry for at, entry in enumerate(entries)]


class EntryReader:
    """One thread at a time may use it."""

    def __init__(self) -> None:
        self._entries: list[MapEntry] = []
        self._further: list[MapEntry] = []
        self._pending: list[tuple[int, str, tuple[int, ...]]] = []
        self._owner = ""
        """The user's name for what the running mapper knows by a name of its own."""

    def read(self, count: int, *arrays: int) -> list[MapEntry]:
        """`arrays` are the bases, first bytes, sizes, map types, names and mappers. The listed entries come
        first, then what their mappers add."""
        self._entries, self._further, self._owner = [], [], ""
        columns = [words(array, count) if array else [0] * count for array in arrays]
        for row in zip(*columns, strict=True):
            self.push(0, *row)
        while self._pending:
            mapper, self._owner, arguments = self._pending.pop()
            _Mapper(mapper)(0, *arguments)
        return with_parents(self._entries) + self._further

    def push(
        self, _handle: int, base: int, begin: int, size: int, flags: int, name: int, mapper: int = 0
    ) -> None:
        variable, *components = _fields(name)[1].split("%")
        shown = "%".join([self._owner or variable, *components])
        entry = MapEntry(base, begin, size, flags, shown, is_parent=bool(mapper))
        parts = contiguous_parts(entry, view)
        self._entries.append(parts[0])
        self._further += parts[1:]
        if mapper:
            self._pending += [(mapper, shown, (base, part.begin, part.size, flags, name)) for part in parts]

    def count(self, _handle: int) -> int:
        return len(self._entries) % _PARENT_NUMBERS


def contiguous_parts(entry: MapEntry, read: Callable[[int, int], Bytes]) -> list[MapEntry]:
    """Each is mapped by itself, so the gaps between them are neither present nor copied."""
    if entry.size >= 0:
        return [entry]
    dimensions = list(struct.iter_unpack("3q", read(entry.begin, -24 * entry.size)))
    first, size = entry.base + sum(offset for offset, _, _ in dimensions), 1
    while dimensions and (dimensions[-1][2] == size or dimensions[-1][1] == 1):
        size *= dimensions.pop()[1]
    starts = map(sum, product(*([n * stride for n in range(count)] for _, count, stride in dimensions)))
    flags = entry.flags & ~abi.TARGET_PARAM
    parts = [entry._replace(begin=first + start, size=size, flags=flags) for start in sorted(starts)]
    return [parts[0]._replace(flags=entry.flags), *parts[1:]]
