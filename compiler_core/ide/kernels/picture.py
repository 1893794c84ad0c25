"""The rows of the picture of data movement, and how they are kept few.

A directive has one row for each thing that it does, with its variables as items. A loop or a call is a row
that holds rows. Calls that do the same share their rows, so a tree of calls costs only its different calls.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from compiler_core.records import NamedTuple

MOST_ROWS = 2000
_ON_THE_HOST = ("host-read", "host-write", "unfollowed")


class Item(NamedTuple):
    name: str
    bytes: str | None = None
    is_conditional: bool = False
    note: str | None = None
    waste: str | None = None
    """Why its copy is needless."""


class Totals(NamedTuple):
    """Of the source's launches and copies of a variable, however often a loop repeats them."""

    launches: int = 0
    copies: int = 0
    needless: int = 0
    unfollowed: int = 0
    rows: int = 0


class Row(NamedTuple):
    path: Path
    line: int
    kind: str
    """That of a `Transfer`, or `launch`, `host-read`, `host-write`, `unfollowed`, `loop` or `call`."""
    items: tuple[Item, ...]
    """The variables. A launch, a loop and a call have one item, which names them."""
    directive_line: int | None = None
    rows: tuple[Row, ...] = ()
    inside: Totals = Totals()

    @property
    def totals(self) -> Totals:
        own = Totals(
            int(self.kind == "launch"),
            len(self.items) * (self.kind in ("to", "from")),
            sum(bool(item.waste) for item in self.items),
            len(self.items) * (self.kind == "unfollowed"),
            1,
        )
        return _summed((own, self.inside))


def _summed(totals: Iterable[Totals]) -> Totals:
    return Totals(*map(sum, zip(*totals, strict=True)))


def holding(row: Row, rows: tuple[Row, ...]) -> Row:
    return row._replace(rows=rows, inside=_summed(inner.totals for inner in rows))


def merged(rows: Iterable[Row]) -> Iterator[Row]:
    """One row for each kind, where the first of that kind stood, and each name once."""
    kinds: dict[str, tuple[Row, dict[str, Item]]] = {}
    for row in rows:
        _, items = kinds.setdefault(row.kind, (row, {}))
        for item in row.items:
            if item.name not in items or (items[item.name].is_conditional and not item.is_conditional):
                items[item.name] = item
    return (first._replace(items=tuple(items.values())) for first, items in kinds.values())


def with_host_rows_merged(rows: Iterable[Row]) -> tuple[Row, ...]:
    runs = groupby(rows, key=lambda row: row.kind in _ON_THE_HOST)
    return tuple(row for is_host, run in runs for row in (merged(run) if is_host else run))


def within_limit(rows: tuple[Row, ...]) -> tuple[Row, ...]:
    """In a picture that is too large, a call that repeats an earlier one keeps only its totals."""
    if _summed(row.totals for row in rows).rows <= MOST_ROWS:
        return rows
    drawn: set[int] = set()

    def once(row: Row) -> Row:
        if row.kind == "call" and id(row.rows) in drawn:
            return row._replace(rows=(), items=(row.items[0]._replace(note="the same as an earlier call"),))
        drawn.add(id(row.rows))
        return row._replace(rows=tuple(map(once, row.rows)))

    return tuple(map(once, rows))
