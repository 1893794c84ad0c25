"""Go to definition, find references and highlight uses."""

from __future__ import annotations

from typing import NamedTuple

from compiler_core.pft.outline import file_units
from compiler_core.query import Database
from compiler_core.results import Span
from compiler_core.source.reader import source_file
from compiler_core.xref.resolution import meaning
from compiler_core.xref.sites import written_at
from compiler_core.xref.uses import (
    Position,
    is_local,
    is_same,
    is_within,
    named_in,
    occurrence_at,
    uses_of,
    word_at,
)


class Highlight(NamedTuple):
    span: Span
    is_assigned: bool


def definition(db: Database, at: Position) -> Span | None:
    if found := occurrence_at(db, at):
        place = meaning(db, found).place
        return written_at(db, place) if place else None
    word = word_at(db, at)
    for line, (name, macro) in reversed(list(source_file(db, at.path).scanned.definitions)):
        if name == word and line <= at.line and macro and macro.path:
            line = line if macro.line is None else macro.line
            return Span(macro.path, line, macro.column, line, macro.column + len(name))
    return None


def references(db: Database, at: Position, with_declaration: bool) -> list[Span]:
    origin = occurrence_at(db, at)
    if origin is None:
        return []
    left_out = None if with_declaration else meaning(db, origin).place
    return sorted({written_at(db, use.loc) for use in uses_of(db, origin) if use.loc != left_out})


def highlights(db: Database, at: Position) -> list[Highlight]:
    origin = occurrence_at(db, at)
    if origin is None:
        return []
    target = meaning(db, origin)
    units = file_units(db, at.path)
    if is_local(db, target):
        units = tuple(unit for unit in units if is_within(unit, (target.place or origin.loc).unit))
    named = (use for unit in units for use in named_in(db, unit, origin.name))
    same = (use for use in named if is_same(db, use, origin, target))
    found = {Highlight(written_at(db, use.loc), use.is_assigned) for use in same}
    return sorted(highlight for highlight in found if highlight.span.path == at.path)
