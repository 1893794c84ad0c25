"""Keeps what has been given positions in a unit, so that an edit elsewhere only shifts it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import outline
from compiler_core.query import Database, Query, query
from compiler_core.source.reader import source_file

T = TypeVar("T")


class Placed(NamedTuple, Generic[T]):
    value: T
    shift: int
    """How far its lines have moved down."""
    first_line: int
    made_from: tuple[object, list[str]]


def placed_once(
    basis: Callable[[Database, UnitId], object],
) -> Callable[[Callable[[Database, UnitId], T]], Query[UnitId, Placed[T]]]:
    """For a function whose result follows from the query `basis` and the text of the unit's lines."""

    def decorate(place: Callable[[Database, UnitId], T]) -> Query[UnitId, Placed[T]]:
        @query
        def placed(db: Database, unit: UnitId) -> Placed[T]:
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
                return Placed(old.value, old.shift + first - old.first_line, first, made_from)
            return Placed(place(db, unit), 0, first, made_from)

        return placed

    return decorate
