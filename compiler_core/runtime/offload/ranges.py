"""A sorted table of address ranges that do not overlap."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar


@dataclass(eq=False, slots=True)
class Range:
    begin: int
    end: int
    serial: int = field(default=0, init=False)

    def holds(self, begin: int, end: int) -> bool:
        return self.begin <= begin and end <= self.end


R = TypeVar("R", bound=Range)
_ONE_MORE = 2**96


class Ranges(Generic[R]):
    def __init__(self) -> None:
        self._begins: list[int] = []
        self._ranges: list[R] = []
        self._added = 0
        self.state = 0
        """Is the same again only when the same ranges are. A newer range's number is higher, so their count
        and the sum of their numbers tell."""

    def __iter__(self) -> Iterator[R]:
        return iter(self._ranges)

    def add(self, new: R) -> R:
        at = bisect_left(self._begins, new.begin)
        new.serial = self._added = self._added + 1
        self.state += _ONE_MORE + new.serial
        self._begins.insert(at, new.begin)
        self._ranges.insert(at, new)
        return new

    def remove(self, old: R) -> None:
        at = bisect_left(self._begins, old.begin)
        del self._begins[at], self._ranges[at]
        self.state -= _ONE_MORE + old.serial

    def overlapping(self, begin: int, end: int) -> list[R]:
        first = bisect_right(self._begins, begin)
        if first and self._ranges[first - 1].end > begin:
            first -= 1
        return self._ranges[first : bisect_left(self._begins, end)]

    def at(self, address: int) -> R | None:
        return next(iter(self.overlapping(address, address + 1)), None)
