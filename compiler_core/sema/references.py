"""Every name that a unit refers to, with the scope in which it is looked up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from compiler_core.pft import nodes as pft
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database
from compiler_core.sema.constructs import inner_typer, with_typers
from compiler_core.sema.declare import interface_scope
from compiler_core.sema.mentions import Mention, mentions, statement_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.typer import Typer
from compiler_core.source.model import Statement
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement


class Reference(NamedTuple):
    statement: int
    mention: Mention
    scope: Scope


@lru_cache(maxsize=1 << 17)
def _mentions_in(statement: Statement) -> list[Mention]:
    return mentions(parse(statement))


def _in_declarations(typer: Typer, declarations: Iterable[pft.Declared]) -> Iterator[Reference]:
    for node in declarations:
        match node:
            case pft.TypeDefinition():
                record = typer.record_named(node.stmt.name.id)
                # Otherwise it may have type parameters, which its components may name.
                if record and not record.gap:
                    yield from _in_declarations(typer, node.components + node.bindings)
            case pft.EnumDefinition():
                yield from _in_declarations(typer, node.enumerators)
            case pft.InterfaceBlock():
                for body in node.bodies:
                    scope = interface_scope(typer.program, typer.scope, body)
                    yield from _in_specification(typer.within(scope), body)
            case _:
                yield from (Reference(node.index, each, typer.scope) for each in mentions(node.stmt))


def _in_specification(typer: Typer, spec: pft.Specification) -> Iterator[Reference]:
    yield from (Reference(spec.index, each, typer.scope) for each in mentions(spec.header))
    yield from _in_declarations(typer, spec.declarations + spec.statement_functions)


def references(db: Database, unit: pft.UnitId) -> Iterator[Reference]:
    typer, statements = unit_typer(db, unit), unit_statements(db, unit)
    yield from _in_specification(typer, specification(db, unit))
    for node, here in with_typers(typer, unit_tree(db, unit).body):
        if isinstance(node, pft.BlockConstruct):
            yield from _in_declarations(inner_typer(here, node), node.declarations)
        elif not isinstance(statement_of(node), BadStatement | None):
            for each in _mentions_in(statements[node.index]):
                yield Reference(node.index, each, here.scope)
        if isinstance(node, pft.OmpConstruct):
            yield from (Reference(node.last, each, here.scope) for each in mentions(node.end))
