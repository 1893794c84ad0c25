"""Go to definition, find references and highlight uses."""

from __future__ import annotations

from pathlib import Path

from compiler_core.pft.outline import file_units
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.sema.program import external_definition
from compiler_core.sema.symbols import Procedure
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import Use
from compiler_core.xref.declarations import header_name
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.plain_calls import plain_calls
from compiler_core.xref.progressive import Search
from compiler_core.xref.resolution import meaning
from compiler_core.xref.sites import written_at
from compiler_core.xref.uses import (
    Position,
    is_local,
    is_same,
    is_within,
    named_in,
    occurrence_at,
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


def references(db: Database, at: Position, with_declaration: bool) -> Search[Span] | None:
    """Under its own name, and under each that a `use` gives it. A place in an included file may repeat."""
    origin = occurrence_at(db, at)
    if origin is None:
        return None
    target = meaning(db, origin)

    def visit(use: Occurrence) -> tuple[list[Span], list[str]]:
        if not is_same(db, use, origin, target):
            return [], []
        items = use.site.stmt.items if isinstance(use.site.stmt, Use) else ()
        aliases = [item.local.id for item in items if item.remote.id == use.name]
        return [written_at(db, use.loc)] if with_declaration or use.loc != target.place else [], aliases

    def skim(path: Path, name: str) -> list[Span] | None:
        if not (calls := plain_calls(db, path, name)):
            return calls
        unit = external_definition(db, name, path)
        return calls if (unit and header_name(db, unit)) == target.place else []

    is_procedure = isinstance(target.symbol, Procedure) and origin.role not in ("member", "keyword")
    names = origin.name, (target.symbol or origin).name
    return Search(db, origin, names, visit, skim if is_procedure else None)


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
