"""A sorted table of address ranges that do not overlap."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar


@dataclass(eq=False, slots=True)
class Range:
    begin: int
    end: int

    def holds(self, begin: int, end: int) -> bool:
        return self.begin <= begin and end <= self.end


R = TypeVar("R", bound=Range)


class Ranges(Generic[R]):
    def __init__(self) -> None:
        self._begins: list[int] = []
        self._ranges: list[R] = []

    def __iter__(self) -> Iterator[R]:
        return iter(self._ranges)

    def add(self, new: R) -> R:
        at = bisect_left(self._begins, new.begin)
        self._begins.insert(at, new.begin)
        self._ranges.insert(at, new)
        return new

    def remove(self, old: R) -> None:
        at = bisect_left(self._begins, old.begin)
        del self._begins[at], self._ranges[at]

    def overlapping(self, begin: int, end: int) -> list[R]:
        first = bisect_right(self._begins, begin)
        if first and self._ranges[first - 1].end > begin:
            first -= 1
        return self._ranges[first : bisect_left(self._begins, end)]

    def at(self, address: int) -> R | None:
        return next(iter(self.overlapping(address, address + 1)), None)
