"""Pairs each statement of a unit with the scope that it stands in. Such a pair is a `Site`.

`sema` enters the scope of a `block` or an `associate` as it walks the tree. An editor starts from a line, so
this walks the tree once and keeps the scope of every statement.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc, locate, origins
from compiler_core.pft.nodes import nested_in
from compiler_core.pft.outline import outline, unit_statements
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.declare import interface_scope
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.typer import Typer
from compiler_core.source.reader import source_file
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import End, Stmt


class Site(NamedTuple):
    at: int
    stmt: Stmt
    scope: Scope
    inner: Scope
    """The scope of what follows it."""
    record: str = ""
    """The derived type whose component or binding it declares."""
    is_binding: bool = False

    def loc(self, start: int = 0, end: int | None = None) -> Loc:
        return Loc(self.scope.owner.unit, self.at, start, end)


def _in_declarations(typer: Typer, declarations: Iterable[pft.Declared]) -> Iterator[Site]:
    scope = typer.scope
    for node in declarations:
        yield Site(node.index, node.stmt, scope, scope)
        match node:
            case pft.TypeDefinition(stmt=start):
                for lines, is_binding in ((node.components, False), (node.bindings, True)):
                    for line in lines:
                        yield Site(line.index, line.stmt, scope, scope, start.name.id, is_binding)
            case pft.EnumDefinition():
                yield from _in_declarations(typer, node.enumerators)
            case pft.InterfaceBlock():
                yield from _in_declarations(typer, node.procedures)
                for body in node.bodies:
                    inside = interface_scope(typer.program, scope, body)
                    yield from _in_specification(typer.within(inside), body)


def _in_specification(typer: Typer, spec: pft.Specification) -> Iterator[Site]:
    if spec.header:
        yield Site(spec.index, spec.header, typer.scope, typer.scope)
    yield from _in_declarations(typer, spec.declarations + spec.statement_functions)


def _in_body(typer: Typer, body: Iterable[Statement], parent: Statement | None) -> Iterator[Site]:
    for node in body:
        inner = inner_typer(typer, node, parent)
        if stmt := statement_of(node):
            yield Site(node.index, stmt, typer.scope, inner.scope)
        if isinstance(node, pft.BlockConstruct):
            yield from _in_declarations(inner, node.declarations)
        yield from _in_body(inner, nested_in(node), node)


@query
def sites(db: Database, unit: pft.UnitId) -> Mapping[int, Site]:
    """By index, in order. A statement that is out of place has none."""
    typer = unit_typer(db, unit)
    placed = (
        *_in_specification(typer, specification(db, unit)),
        *_in_body(typer, unit_tree(db, unit).body, None),
    )
    by_index = {site.at: site for site in placed}
    found: dict[int, Site] = {}
    scope = typer.scope
    for index, statement in unit_statements(db, unit).numbered():
        if site := by_index.get(index):
            found[index], scope = site, site.inner
        elif isinstance(stmt := parse(statement), End | Directive):
            found[index] = Site(index, stmt, scope, _after(scope, stmt, by_index))
            scope = found[index].inner
    return found


def _after(scope: Scope, closer: End | Directive, opened: Mapping[int, Site]) -> Scope:
    opens_scope = ("block", "associate", "select", "subroutine", "function", "")
    closes = isinstance(closer, End) and closer.kind in opens_scope
    return scope.host if closes and scope.host and scope.owner.construct in opened else scope


def statements_at(db: Database, path: Path, line: int) -> list[Loc]:
    """Those that start on the line, or else on the nearest line above that starts any."""
    starts = source_file(db, path).scanned.statements.lines
    stop = bisect_right(starts, line)
    wanted = range(bisect_left(starts, starts[stop - 1]), stop) if stop else range(0)
    found = []
    for unit, extent in outline(db, path).units.items():
        before = 0
        for start, end in extent.ranges:
            inside = range(max(start, wanted.start), min(end, wanted.stop))
            found += [
                (index, Loc(unit, unit_statements(db, unit).indices[before + index - start]))
                for index in inside
            ]
            before += end - start
    return [loc for _, loc in sorted(found, key=lambda pair: pair[0])]


def sites_at(db: Database, path: Path, line: int) -> list[Site]:
    found = (sites(db, loc.unit).get(loc.index) for loc in statements_at(db, path, line))
    return [site for site in found if site]


def written_at(db: Database, loc: Loc) -> Span:
    """Like `locate`, but it leads into an included file."""
    included = (note.span for note in origins(db, loc) if "included file" in note.message)
    return next(included, None) or locate(db, loc)


def covers(span: Span, line: int, column: int) -> bool:
    return (span.line, span.column) <= (line, column) <= (span.end_line, span.end_column)
