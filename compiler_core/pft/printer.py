"""Shows the tree to a person: each statement's line and text, indented inside its constructs."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.pft.location import Loc, locate, statement_text
from compiler_core.pft.nodes import (
    Branch,
    Declared,
    Executable,
    OmpConstruct,
    Simple,
    Specification,
    UnitId,
    last_index,
)
from compiler_core.pft.outline import contained, unit_statements
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database
from compiler_core.syntax.tree import children

_Part = Executable | Declared | Branch | Specification
_INDENT = "  "
_MARGIN = " " * 7


def format_unit(db: Database, unit: UnitId) -> str:
    """The unit with its contained procedures."""
    return "".join(f"{line}\n" for line in _unit_lines(db, unit, 0))


def format_node(db: Database, unit: UnitId, node: Executable | Declared) -> str:
    return "".join(f"{line}\n" for line in _lines(db, unit, node, 0))


def _statement(db: Database, unit: UnitId, index: int, depth: int) -> str:
    statement = unit_statements(db, unit)[index]
    loc = Loc(unit, index)
    prefix = "!$omp " if statement.kind == "omp" else "" if statement.label is None else f"{statement.label} "
    return f"{locate(db, loc).line + 1:>5}  {_INDENT * depth}{prefix}{statement_text(db, loc)}"


def _unit_lines(db: Database, unit: UnitId, depth: int) -> Iterator[str]:
    if not unit_statements(db, unit):
        return
    declared, tree = specification(db, unit), unit_tree(db, unit)
    title = f"{declared.kind.title().replace(' ', '')} {unit.name}".strip()
    yield f"{_MARGIN}{_INDENT * depth}<<{title}>>"
    if declared.header:
        yield _statement(db, unit, 0, depth)
    parts: list[_Part] = [*declared.declarations, *tree.body]
    for part in parts:
        yield from _lines(db, unit, part, depth + 1)
    for procedure in contained(db, unit):
        yield from _unit_lines(db, procedure, depth + 1)
    if tree.last > max(map(last_index, parts), default=0):
        yield _statement(db, unit, tree.last, depth)


def _lines(db: Database, unit: UnitId, part: _Part, depth: int) -> Iterator[str]:
    inside = [child for child in children(part) if isinstance(child, _Part)]
    if isinstance(part, Simple | Branch | Specification):
        yield _statement(db, unit, part.index, depth)
        for child in inside:
            yield from _lines(db, unit, child, depth + 1)
        return
    title = type(part).__name__
    if isinstance(part, OmpConstruct):
        title += f" {' > '.join(part.stmt.leaves)}"
    yield f"{_MARGIN}{_INDENT * depth}<<{title}>>"
    if not inside or inside[0].index != part.index:
        yield _statement(db, unit, part.index, depth)
    for child in inside:
        yield from _lines(db, unit, child, depth if isinstance(child, Branch) else depth + 1)
    if part.last > max(map(last_index, inside), default=part.index):
        yield _statement(db, unit, part.last, depth)
