"""What a designator's last part is, without the checks that make the typer give up on unfinished code."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.query import Database
from compiler_core.sema.program import Semantics
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Binding, Constant, Generic, Procedure, Record, Symbol, Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import INTEGER, Owner, Type
from compiler_core.spec.names import AttributeName
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import directives
from compiler_core.syntax.expressions import Apply, Coindexed, Component, Expr, Name
from compiler_core.syntax.tree import walk
from compiler_core.xref.sites import Site, sites


def bound_by(site: Site) -> dict[str, directives.Binding]:
    """The iterators of a directive, or the variable of a mapper."""
    nodes = walk(site.stmt) if isinstance(site.stmt, directives.Directive) else ()
    return {node.name.id: node for node in nodes if isinstance(node, directives.Binding)}


def typer_at(db: Database, site: Site) -> Typer:
    typer, owner = Typer(Semantics(db), site.scope), Owner(site.scope.owner.unit, site.at)
    bound: dict[str, Symbol] = {
        name: Variable(name, owner, typer.type(binding.type) if binding.type else INTEGER)
        for name, binding in bound_by(site).items()
    }
    return typer.within(site.scope.nested(owner, bound)) if bound else typer


def lineage(typer: Typer, record: Record | None) -> Iterator[Record]:
    """The type, then each that it extends."""
    seen = set()
    while record and record.ref not in seen:
        yield record
        seen.add(record.ref)
        record = typer.program.record(record.parent, typer.scope) if record.parent else None


def private_members(db: Database, typer: Typer, record: Record) -> Iterator[str]:
    """Those that are out of reach here. A submodule reaches its ancestors' as its hosts'."""
    scope: Scope | None = typer.scope
    hosts = set()
    while scope:
        hosts.add(scope.owner.unit)
        scope = scope.host
    for ancestor in (ancestor for ancestor in lineage(typer, record) if ancestor.ref.owner.unit not in hosts):
        defaults: dict[bool, set[AttributeName]] = {}
        for site in (
            site for site in sites(db, ancestor.ref.owner.unit).values() if site.record == ancestor.name
        ):
            if site.scope.owner == ancestor.ref.owner and isinstance(
                site.stmt, decl.Declaration | decl.Generic
            ):
                line = site.stmt
                names = (
                    [line.name]
                    if isinstance(line, decl.Generic)
                    else [entity.name for entity in line.entities]
                )
                access = {attribute.name for attribute in line.attributes} & {"public", "private"}
                if access and not names:
                    defaults[site.is_binding] = access
                if "private" in (access or defaults.get(site.is_binding, set())):
                    yield from (name.id for name in names)


def member_of(typer: Typer, record: Record | None, name: str) -> Symbol | None:
    if record is None:
        return None
    if component := record.component(name):
        return component
    if specifics := [binding.procedure for binding in bindings_named(record, name)]:
        return specifics[0] if record.binding(name) else Generic(name, tuple(specifics))
    return next(
        (ancestor for ancestor in lineage(typer, record) if ancestor.name == name and ancestor is not record),
        None,
    )


def bindings_named(record: Record, name: str) -> list[Binding]:
    names = [specific for generic, specific in record.generics if generic == name] or [name]
    return [binding for binding in map(record.binding, names) if binding]


def symbol_of(typer: Typer, designator: Expr) -> Symbol | None:
    match designator:
        case Name(name):
            return typer.scope.resolve(name)
        case Apply(base) | Coindexed(base):
            return symbol_of(typer, base)
        case Component(base, member):
            return member_of(typer, record_of(typer, base), member)
    return None


def type_of(symbol: Symbol | None) -> Type | None:
    match symbol:
        case Variable():
            return symbol.type
        case Constant():
            return symbol.value.type
        case Record():
            return Type("derived", record=symbol.ref)
    return None


def record_of(typer: Typer, designator: Expr) -> Record | None:
    type_ = type_of(symbol_of(typer, designator))
    return typer.record_of(type_) if type_ else None


def specifics_of(symbol: Symbol | None) -> list[Procedure]:
    found = symbol.specifics if isinstance(symbol, Generic) else (symbol,)
    return [specific for specific in found if isinstance(specific, Procedure)]
