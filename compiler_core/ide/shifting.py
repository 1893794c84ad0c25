"""Memoises results that hold line numbers, such as a procedure's tokens or folds.

Inserting a line above a procedure changes all its positions, and locating them again is most of the work. So
the result is kept with the text that it was made from. While that text is the same, the query gives the old
result and the number of lines by which it has moved.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import outline
from compiler_core.query import Database, Query, query
from compiler_core.records import NamedTuple
from compiler_core.source.reader import source_file

T = TypeVar("T")


class Shifted(NamedTuple, Generic[T]):
    value: T
    shift: int
    """How far its lines have moved down."""
    first_line: int
    made_from: tuple[object, list[str]]


def shifting_query(
    basis: Callable[[Database, UnitId], object],
) -> Callable[[Callable[[Database, UnitId], T]], Query[UnitId, Shifted[T]]]:
    """For a function whose result follows from the query `basis` and the text of the unit's lines."""

    def decorate(place: Callable[[Database, UnitId], T]) -> Query[UnitId, Shifted[T]]:
        @query
        def placed(db: Database, unit: UnitId) -> Shifted[T]:
            source, ranges = source_file(db, unit.path), outline(db, unit.path).units[unit].ranges
            starts = source.scanned.statements.lines
            start, stop = (ranges[0][0], ranges[-1][1]) if ranges else (0, 0)
            first = starts[start] if start < stop else 0
            made_from = (
                basis(db, unit),
                source.lines[first : starts[stop] + 1 if stop < len(starts) else None],
            )
            old = placed.previous(db, unit)
            if old and old.made_from == made_from:
                return Shifted(old.value, old.shift + first - old.first_line, first, made_from)
            return Shifted(place(db, unit), 0, first, made_from)

        return placed

    return decorate
