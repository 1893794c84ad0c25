"""Finds the name at a position, and all the uses of what it refers to.

The search narrows in three steps, the cheapest first: the files whose bytes have the word, the units whose
statements have it, and the occurrences that resolve to the same declaration. A local name is looked for only
in its own procedure.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compiler_core.pft.location import Loc, locate, origins
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_kind, unit_statements
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.symbols import Procedure, Variable
from compiler_core.source.reader import source_file
from compiler_core.xref.declarations import unit_occurrences
from compiler_core.xref.occurrences import Occurrence, occurrences
from compiler_core.xref.resolution import Meaning, meaning
from compiler_core.xref.search import files_with
from compiler_core.xref.sites import covers, sites, sites_at


class Position(NamedTuple):
    path: Path
    line: int
    column: int


def word_at(db: Database, at: Position) -> str:
    lines = source_file(db, at.path).lines
    words = re.finditer(r"[\w$]+", lines[at.line] if at.line < len(lines) else "")
    return next((word[0] for word in words if word.start() <= at.column <= word.end()), "")


def occurrence_at(db: Database, at: Position) -> Occurrence | None:
    word = word_at(db, at).lower()
    for site in sites_at(db, at.path, at.line):
        for occurrence in occurrences(site, unit_statements(db, site.scope.owner.unit)[site.at].text):
            is_here = covers(locate(db, occurrence.loc), at.line, at.column)
            # All that a macro or an include brings in is located at it, so then the word must match too.
            if is_here and (occurrence.name == word or not origins(db, occurrence.loc)):
                return occurrence
    return None


def is_within(unit: UnitId, outer: UnitId) -> bool:
    return unit == outer or (unit.host is not None and is_within(unit.host, outer))


def is_local(db: Database, target: Meaning) -> bool:
    """Only the unit that declares it, and those inside, can name it."""
    symbol, place = target
    if place is None:
        return not isinstance(symbol, Procedure)
    if unit_kind(db, place.unit) in ("module", "submodule"):
        return False
    is_header = place.index == 0 and symbol is not None and symbol.name == place.unit.name
    return not is_header and not is_dummy(target)


def is_dummy(target: Meaning) -> bool:
    symbol = target.symbol
    return (isinstance(symbol, Variable) and "dummy" in symbol.attributes) or (
        isinstance(symbol, Procedure) and symbol.indirect
    )


def files_to_search(
    db: Database, origin: Occurrence, target: Meaning, name: str, excluded: bool = False
) -> Iterator[Path]:
    """With `excluded`, the others come from the files that the `exclude` setting covers."""
    home = (target.place or origin.loc).unit
    if is_local(db, target):
        yield home.path
        return
    yield from (first := dict.fromkeys((origin.loc.unit.path, home.path)))
    if is_dummy(target):
        # Elsewhere it can only be a keyword, which takes an explicit interface.
        is_hidden = not home.host and unit_kind(db, home) != "module" and not _is_in_body(db, target.place)
        others = () if is_hidden else files_with(db, name, r"\s*=", excluded)
    else:
        others = files_with(db, name, excluded=excluded)
    yield from (path for path in others if path not in first)


def units_in(db: Database, path: Path, origin: Occurrence, target: Meaning) -> list[UnitId]:
    """Those of the file that may name the target."""
    units, home = file_units(db, path), (target.place or origin.loc).unit
    return [unit for unit in units if is_within(unit, home)] if is_local(db, target) else list(units)


def units_to_search(db: Database, origin: Occurrence, target: Meaning, name: str) -> list[UnitId]:
    paths = files_to_search(db, origin, target, name)
    return [unit for path in paths for unit in units_in(db, path, origin, target)]


def _is_in_body(db: Database, place: Loc | None) -> bool:
    return place is not None and sites(db, place.unit)[place.index].scope.owner.construct is not None


def is_written_in(db: Database, unit: UnitId, name: str) -> bool:
    """A quick look, which saves parsing most units."""
    return any(name in statement.text.lower().replace(" ", "") for statement in unit_statements(db, unit))


def named_in(db: Database, unit: UnitId, name: str) -> list[Occurrence]:
    return unit_occurrences(db, unit).get(name, []) if is_written_in(db, unit, name) else []


def is_same(db: Database, use: Occurrence, origin: Occurrence, target: Meaning) -> bool:
    found = meaning(db, use)
    if target.place or found.place:
        return found.place == target.place
    is_part = {use.role, origin.role} & {"member", "keyword"}
    return not is_part or use.role == origin.role
