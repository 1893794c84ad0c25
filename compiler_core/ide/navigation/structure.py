"""The symbols of a file and of the workspace, and what can be folded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

from compiler_core.ide.shifting import shifting_query
from compiler_core.openmp.regions import device_constructs
from compiler_core.patterns import regex
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import nested_in
from compiler_core.pft.outline import contained, file_units, unit_kind, unit_statements
from compiler_core.pft.units import specification, unit_tree
from compiler_core.project.file_search import files_where
from compiler_core.project.quick_scan import defined_names
from compiler_core.query import Database
from compiler_core.records import immutable
from compiler_core.results import Span
from compiler_core.sema.mentions import nodes_in
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import Declaration
from compiler_core.syntax.expressions import Name
from compiler_core.xref.declarations import header_name
from compiler_core.xref.positions import extent_of, unit_extent, units_on

MOST_WORKSPACE_SYMBOLS = 200
_HAS_MORE_THAN_PROCEDURES = regex(rb"\$omp\s+target|^[ \t]*program\b", re.MULTILINE)


@immutable
class OutlineItem:
    name: str
    kind: str
    """A kind of unit, or `kernel`, `type`, `component`, `binding`, `interface`, `variable` or `constant`."""
    extent: Span
    name_span: Span
    children: tuple[OutlineItem, ...] = ()

    def moved(self, lines: int) -> OutlineItem:
        if not lines:
            return self
        extent, name = (
            Span(span.path, span.line + lines, span.column, span.end_line + lines, span.end_column)
            for span in (self.extent, self.name_span)
        )
        return OutlineItem(
            self.name, self.kind, extent, name, tuple(child.moved(lines) for child in self.children)
        )

    def walk(self, container: str = "") -> Iterator[tuple[OutlineItem, str]]:
        yield self, container
        for child in self.children:
            yield from child.walk(self.name)


def _item(db: Database, unit: pft.UnitId, name: Name, kind: str, first: int, last: int) -> OutlineItem:
    written = unit_statements(db, unit)[first].text[name.start : name.end]
    return OutlineItem(
        written, kind, extent_of(db, unit, first, last), locate(db, Loc(unit, first, name.start, name.end))
    )


def _entities(
    db: Database, unit: pft.UnitId, lines: Iterable[pft.Simple], kind: str
) -> Iterator[OutlineItem]:
    for line in lines:
        if isinstance(line.stmt, Declaration) and (line.stmt.type or kind == "constant"):
            is_constant = any(attribute.name == "parameter" for attribute in line.stmt.attributes)
            for entity in line.stmt.entities:
                yield _item(
                    db, unit, entity.name, "constant" if is_constant else kind, line.index, line.index
                )


def _declared(db: Database, unit: pft.UnitId) -> Iterator[OutlineItem]:
    """A procedure's own variables would crowd out the rest."""
    spec = specification(db, unit)
    is_module = spec.kind in ("module", "submodule")
    for node in spec.declarations:
        match node:
            case pft.TypeDefinition():
                parts = (
                    *_entities(db, unit, node.components, "component"),
                    *_entities(db, unit, node.bindings, "binding"),
                )
                yield replace(_item(db, unit, node.stmt.name, "type", node.index, node.last), children=parts)
            case pft.InterfaceBlock() if node.stmt.name:
                yield _item(db, unit, node.stmt.name, "interface", node.index, node.last)
            case pft.InterfaceBlock() if is_module:
                for body in node.bodies:
                    if body.header and body.header.name:
                        yield _item(db, unit, body.header.name, "interface", body.index, body.index)
            case pft.EnumDefinition() if is_module:
                yield from _entities(db, unit, node.enumerators, "constant")
            case pft.Simple() if is_module:
                yield from _entities(db, unit, (node,), "variable")


def unit_item(db: Database, unit: pft.UnitId) -> OutlineItem:
    """Without what it holds."""
    statements, name = unit_statements(db, unit), header_name(db, unit)
    written = statements[0].text[name.start : name.end] if name else unit.name or "main"
    return OutlineItem(written, unit_kind(db, unit), unit_extent(db, unit), locate(db, name or Loc(unit, 0)))


def _whole(db: Database, unit: pft.UnitId) -> OutlineItem:
    kernels = (
        OutlineItem(
            construct.directive.name,
            "kernel",
            extent_of(db, unit, construct.index, construct.last),
            locate(db, construct.name_loc),
        )
        for construct in device_constructs(db, unit)
        if construct.is_kernel
    )
    procedures = (_unit(db, child) for child in contained(db, unit))
    return replace(unit_item(db, unit), children=(*_declared(db, unit), *kernels, *procedures))


_without_procedures = shifting_query(unit_statements)(_whole)


def _unit(db: Database, unit: pft.UnitId) -> OutlineItem:
    if contained(db, unit):
        return _whole(db, unit)
    placed = _without_procedures(db, unit)
    return placed.value.moved(placed.shift)


def file_symbols(db: Database, path: Path) -> list[OutlineItem]:
    return [_unit(db, unit) for unit in file_units(db, path) if not unit.host and unit_statements(db, unit)]


def main_programs(db: Database, path: Path, lines: range) -> list[Span]:
    """The `program` statements of those that reach into the lines."""
    programs = (unit for unit in units_on(db, path, lines) if unit_kind(db, unit) == "program")
    return [locate(db, Loc(unit, 0)) for unit in programs if header_name(db, unit)]


def workspace_symbols(db: Database, wanted: str) -> list[tuple[OutlineItem, str]]:
    """Each with the name of what holds it. A kernel is also found by its procedure's name."""
    wanted = wanted.lower()

    def may_define(data: bytes) -> bool:
        return wanted.encode("utf-8", "replace") in data and bool(
            _HAS_MORE_THAN_PROCEDURES.search(data)
            or defined_names(data, "module")
            or any(wanted in name for name in defined_names(data, "procedure"))
        )

    found = (
        (item, container)
        for path in files_where(db, wanted, lambda data: may_define(data.lower()), wanted)
        for top in file_symbols(db, path)
        for item, container in top.walk()
        if wanted in item.name.lower() or (item.kind == "kernel" and wanted in container.lower())
    )
    return list(islice(found, MOST_WORKSPACE_SYMBOLS))


def _foldable(db: Database, unit: pft.UnitId) -> Iterator[tuple[int, int, bool]]:
    """The first and last statements, and whether the last one is a closer, which stays in sight."""
    yield 0, unit_statements(db, unit).last, True
    for declared in specification(db, unit).declarations:
        if not isinstance(declared, pft.Simple):
            yield declared.index, declared.last, True
    for node in nodes_in(unit_tree(db, unit).body):
        if isinstance(node, pft.Simple | pft.Branch):
            continue
        is_unclosed = (isinstance(node, pft.OmpConstruct) and not node.end) or isinstance(
            node, pft.BrokenConstruct
        )
        arms = (child.index for child in nested_in(node) if isinstance(child, pft.Branch))
        if isinstance(node, pft.IfConstruct | pft.WhereConstruct | pft.SelectConstruct):
            yield from ((first, last, True) for first, last in pairwise((*arms, node.last)))
        if not isinstance(node, pft.IfConstruct | pft.WhereConstruct):
            yield node.index, node.last, not is_unclosed


@shifting_query(unit_statements)
def _unit_folds(db: Database, unit: pft.UnitId) -> list[tuple[int, int]]:
    found = []
    for first, last, is_closer in _foldable(db, unit):
        end = locate(db, Loc(unit, last))
        found.append((locate(db, Loc(unit, first)).line, end.line - 1 if is_closer else end.end_line))
    return [fold for fold in found if fold[0] < fold[1]]


def folds(db: Database, path: Path) -> list[tuple[int, int]]:
    """First and last lines."""
    units = file_units(db, path) if source_file(db, path).statements else ()
    placed = (_unit_folds(db, unit) for unit in units)
    return sorted(
        {
            (first + unit_folds.shift, last + unit_folds.shift)
            for unit_folds in placed
            for first, last in unit_folds.value
        }
    )
