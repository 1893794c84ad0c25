"""Every name that a unit refers to, with the scope in which it is looked up."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from compiler_core.pft import nodes as pft
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.constructs import inner_typer, with_typers
from compiler_core.sema.declare import interface_scope
from compiler_core.sema.mentions import Mention, Statement, mentions, statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.typer import Typer
from compiler_core.syntax.statements import BadStatement
from compiler_core.syntax.tree import Node


class Reference(NamedTuple):
    statement: int
    mention: Mention
    scope: Scope


def _in_declarations(typer: Typer, declarations: Iterable[pft.Declared]) -> Iterator[Reference]:
    for node in declarations:
        match node:
            case pft.TypeDefinition():
                record = typer.record_named(node.stmt.name.id)
                # Otherwise it may have type parameters, which its components may name.
                if record and not record.why_incomplete:
                    yield from _in_declarations(typer, node.components + node.bindings)
            case pft.EnumDefinition():
                yield from _in_declarations(typer, node.enumerators)
            case pft.InterfaceBlock():
                for body in node.bodies:
                    scope = interface_scope(typer.program, typer.scope, body)
                    yield from declared_references(typer.within(scope), body)
            case _:
                yield from (Reference(node.index, mention, typer.scope) for mention in mentions(node.stmt))


def declared_references(typer: Typer, spec: pft.Specification) -> Iterator[Reference]:
    yield from (Reference(spec.index, mention, typer.scope) for mention in mentions(spec.header))
    yield from _in_declarations(typer, spec.declarations + spec.statement_functions)


def references_of(
    node: Statement, typer: Typer, chosen: Callable[[Node | None], Iterable[Mention]] = mentions
) -> Iterator[Reference]:
    """Those in the node's own statements and declarations, and not in what it holds."""
    if isinstance(node, pft.BlockConstruct):
        yield from _in_declarations(inner_typer(typer, node), node.declarations)
    elif not isinstance(statement := statement_of(node), BadStatement):
        yield from [Reference(node.index, mention, typer.scope) for mention in chosen(statement)]
    if isinstance(node, pft.OmpConstruct):
        yield from (Reference(node.last, mention, typer.scope) for mention in mentions(node.end))


def references(db: Database, unit: pft.UnitId) -> Iterator[Reference]:
    yield from declared_references(unit_typer(db, unit), specification(db, unit))
    for node, typer in with_typers(unit_typer(db, unit), unit_tree(db, unit).body):
        yield from references_of(node, typer)
