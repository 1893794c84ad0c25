"""A file's program units, and the statements of each.

An edit that is not next to a statement that opens or closes a unit only shifts the ranges of the last
outline; any other runs the splitter again. The small queries at the end give an equal result for a unit that
the edit did not touch, which is what keeps other procedures from being analysed again.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.numbering import Statements
from compiler_core.pft.splitter import Extent, delimits, split_into_units
from compiler_core.project.files import unchanged_ends
from compiler_core.query import Database, query
from compiler_core.records import unique
from compiler_core.source.model import Statement
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import UnitKind
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement

_NONE = Statements()


@unique
class Outline:
    units: Mapping[UnitId, Extent]
    statements: tuple[Statement, ...]

    def edited(self, statements: tuple[Statement, ...]) -> Outline | None:
        """None unless the edit is out of sight of all that opens or closes a unit."""
        head, tail = unchanged_ends(self.statements, statements)
        near = (version[head - 1 : len(version) - tail + 1] for version in (self.statements, statements))
        if not (head and tail) or any(map(delimits, chain.from_iterable(near))):
            return None
        shift = len(statements) - len(self.statements)

        def moved(extent: Extent) -> Extent:
            ranges = ((a + shift * (a > head), b + shift * (b > head)) for a, b in extent.ranges)
            return Extent(extent.kind, tuple(ranges), extent.children)

        units = {unit: moved(extent) for unit, extent in self.units.items()} if shift else self.units
        return Outline(units, statements)


@query
def outline(db: Database, path: Path) -> Outline:
    statements, earlier = source_file(db, path).statements, outline.previous(db, path)
    return (earlier and earlier.edited(statements)) or Outline(split_into_units(path, statements), statements)


@query
def _family(db: Database, path: Path) -> dict[UnitId, tuple[UnitKind, tuple[UnitId, ...]]]:
    """The part of the outline that most edits leave alone."""
    return {unit: (extent.kind, extent.children) for unit, extent in outline(db, path).units.items()}


@query
def file_units(db: Database, path: Path) -> tuple[UnitId, ...]:
    """Every unit of the file, contained procedures included, in order."""
    return tuple(outline(db, path).units)


@query
def unit_kind(db: Database, unit: UnitId) -> UnitKind:
    found = _family(db, unit.path).get(unit)
    return found[0] if found else "program"


@query
def contained(db: Database, unit: UnitId) -> tuple[UnitId, ...]:
    found = _family(db, unit.path).get(unit)
    return found[1] if found else ()


@query
def _by_unit(db: Database, path: Path) -> dict[UnitId, Statements]:
    statements, earlier = source_file(db, path).statements, _by_unit.previous(db, path) or {}
    return {
        unit: earlier.get(unit, _NONE).edited(extent.of(statements))
        for unit, extent in outline(db, path).units.items()
    }


@query
def unit_statements(db: Database, unit: UnitId) -> Statements:
    """The unit's own statements, from its header to its `end`, without its contained procedures."""
    return _by_unit(db, unit.path).get(unit, _NONE)


@query
def parses(db: Database, path: Path) -> bool:
    """Whether each statement does by itself, which is quick to tell."""
    source = source_file(db, path)
    return not (
        source.diagnostics or any(isinstance(parse(text), BadStatement) for text in source.statements)
    )
