"""A unit's statements, each with an index that keeps their order and survives edits to the others.

Indices are far apart, so that a new statement fits between two old ones. Only their order has a meaning,
except that the first is 0.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator

from compiler_core.project.files import unchanged_ends
from compiler_core.records import immutable
from compiler_core.source.model import Statement

GAP = 1 << 24
_MOST_INSERTED = 64
"""Statements in one gap. More would make one long chunk."""


@immutable
class Statements:
    in_order: tuple[Statement, ...] = ()
    indices: tuple[int, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.indices)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self.in_order)

    def __getitem__(self, index: int) -> Statement:
        return self.in_order[self.position(index)]

    def position(self, index: int) -> int:
        found = bisect_left(self.indices, index)
        if self.indices[found] != index:
            raise IndexError(index)
        return found

    def numbered(self) -> Iterator[tuple[int, Statement]]:
        return zip(self.indices, self.in_order, strict=True)

    def before(self, index: int) -> int:
        return self.indices[self.position(index) - 1]

    @property
    def last(self) -> int:
        return self.indices[-1]

    def edited(self, new: tuple[Statement, ...]) -> Statements:
        if new == self.in_order:
            return self
        if len(new) == len(self.in_order):
            return Statements(new, self.indices)
        head, tail = unchanged_ends(self.in_order, new)
        before, after = self.indices[:head], self.indices[len(self.indices) - tail :]
        added = len(new) - head - tail
        if before and added <= _MOST_INSERTED:
            room = after[0] - before[-1] if after else GAP
            if step := min(room // (added + 1), GAP // (2 * _MOST_INSERTED)):
                return Statements(
                    new, (*before, *(before[-1] + step * n for n in range(1, added + 1)), *after)
                )
        return Statements(new, tuple(range(0, len(new) * GAP, GAP)))
