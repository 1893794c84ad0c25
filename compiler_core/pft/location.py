"""Positions that survive edits elsewhere, and how they become absolute."""

from __future__ import annotations

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import outline, unit_statements
from compiler_core.query import Database
from compiler_core.results import Note, Span
from compiler_core.source.reader import source_file
from compiler_core.syntax.tree import node


@node
class Loc:
    """Offsets in a statement of a unit. Without them it is the whole statement."""

    unit: UnitId
    index: int
    start: int = 0
    end: int | None = None


def locate(db: Database, loc: Loc) -> Span:
    return source_file(db, loc.unit.path).span(*_in_file(db, loc))


def origins(db: Database, loc: Loc) -> tuple[Note, ...]:
    """The macros and included files that the text came through."""
    return source_file(db, loc.unit.path).origins(*_in_file(db, loc))


def statement_text(db: Database, loc: Loc) -> str:
    """The text that `loc` covers."""
    index, start, end = _in_file(db, loc)
    return source_file(db, loc.unit.path).statements[index].text[start:end]


def _in_file(db: Database, loc: Loc) -> tuple[int, int, int]:
    statements = unit_statements(db, loc.unit)
    position = statements.position(loc.index)
    index = outline(db, loc.unit.path).units[loc.unit].in_file(position)
    if loc.end is not None:
        return index, loc.start, loc.end
    text = statements.in_order[position].text
    return index, loc.start or len(text) - len(text.lstrip()), len(text.rstrip())


def spelling(db: Database, loc: Loc) -> str:
    """Unlike the text of the file, that of the procedure does not change with an edit elsewhere."""
    return unit_statements(db, loc.unit)[loc.index].text[loc.start : loc.end]
