"""Reads the arrays in which compiled code lists what a construct maps."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from compiler_core.codegen import abi
from compiler_core.codegen.products import Position
from compiler_core.runtime.environment import Item
from compiler_core.runtime.memory import words

_Mapper = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 6)
_SOURCE_IN_IDENT = 2


@cache
def _fields(address: int) -> list[str]:
    return ctypes.string_at(address).decode("utf-8", "surrogateescape").split(";")


@cache
def position(ident: int) -> Position:
    *file, _procedure, line, _column, _, _ = _fields(words(ident, 3)[_SOURCE_IN_IDENT])[1:]
    return Position(";".join(file), int(line))


def with_holders(items: Sequence[Item]) -> list[Item]:
    holders = {(each.flags % 2**64 >> abi.MEMBER_SHIFT) - 1 for each in items}
    return [each._replace(is_holder=True) if at in holders else each for at, each in enumerate(items)]


class Lister:
    """One thread at a time may use it."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._pending: list[tuple[int, tuple[int, ...]]] = []

    def read(self, count: int, *arrays: int) -> list[Item]:
        """`arrays` are the bases, first bytes, sizes, map types, names and mappers. The listed items come
        first, then what their mappers add."""
        self._items = []
        columns = [words(each, count) if each else [0] * count for each in arrays]
        for row in zip(*columns, strict=True):
            self.push(0, *row)
        while self._pending:
            mapper, arguments = self._pending.pop()
            _Mapper(mapper)(0, *arguments)
        return with_holders(self._items)

    def push(
        self, _handle: int, base: int, begin: int, size: int, flags: int, name: int, mapper: int = 0
    ) -> None:
        item = Item(base, begin, size, flags, _fields(name)[1], is_holder=bool(mapper))
        self._items += _contiguous_parts(item) if flags & abi.NON_CONTIGUOUS else [item]
        if mapper and size > 0:
            self._pending.append((mapper, (base, begin, size, flags, name)))

    def count(self, _handle: int) -> int:
        return len(self._items)


def _contiguous_parts(item: Item) -> Iterator[Item]:
    listed = words(item.begin, 3 * item.size).tolist()
    dimensions = [listed[at : at + 3] for at in range(0, len(listed), 3)]
    first, size = item.base + sum(offset for offset, _, _ in dimensions), 1
    while dimensions and (dimensions[-1][2] == size or dimensions[-1][1] <= 1):
        size *= dimensions.pop()[1]
    for offsets in product(*([n * stride for n in range(count)] for _, count, stride in dimensions)):
        if item.base:
            yield item._replace(begin=first + sum(offsets), size=size)
