"""Who calls a procedure, and what it calls."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from compiler_core.ide.navigation.structure import Item, unit_item
from compiler_core.pft.location import locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database
from compiler_core.results import Span
from compiler_core.sema import calls, typed
from compiler_core.sema.program import Semantics
from compiler_core.sema.symbols import Generic, Procedure
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.expressions import Apply, Component, Name
from compiler_core.syntax.statements import Call
from compiler_core.syntax.tree import walk
from compiler_core.xref import members
from compiler_core.xref.declarations import header_name, unit_occurrences
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.resolution import meaning
from compiler_core.xref.uses import Position, named_in, occurrence_at, uses_of


class Link(NamedTuple):
    other: Item
    calls: list[Span]
    """In the caller."""


def _unit_at(db: Database, at: Position) -> UnitId | None:
    occurrence = occurrence_at(db, at)
    place = meaning(db, occurrence).place if occurrence else None
    is_unit = place and place == header_name(db, place.unit)
    return (
        place.unit if place and is_unit and unit_kind(db, place.unit) not in ("module", "submodule") else None
    )


def procedure_at(db: Database, at: Position) -> Item | None:
    unit = _unit_at(db, at)
    return unit_item(db, unit) if unit else None


def _callee(db: Database, use: Occurrence) -> UnitId | None:
    """The unit that this name calls. The arguments choose among a generic's."""
    if use.role not in ("called", "applied", "member"):
        return None
    symbol = meaning(db, use).symbol
    if isinstance(symbol, Generic):
        symbol = _specific(db, use)
    return Semantics(db).definition(symbol, use.loc.unit) if isinstance(symbol, Procedure) else None


def _specific(db: Database, use: Occurrence) -> Procedure | None:
    typer = members.typer_at(db, use.site)
    for node in walk(use.site.stmt):
        match node:
            case Call(Name() | Component() as callee, args) if callee.end == use.loc.end:
                call = calls.subroutine(typer, callee, args)
            case Apply(Name() | Component() as callee) if callee.end == use.loc.end:
                call = typer.expr(node)
            case _:
                continue
        return call.procedure if isinstance(call, typed.Call) else None
    return None


def _links(db: Database, pairs: Iterable[tuple[UnitId | None, Occurrence]]) -> list[Link]:
    found: dict[UnitId, set[Span]] = {}
    for unit, use in pairs:
        if unit:
            found.setdefault(unit, set()).add(locate(db, use.loc))
    return sorted(
        (Link(unit_item(db, unit), sorted(spans)) for unit, spans in found.items()),
        key=lambda each: each.calls,
    )


def outgoing(db: Database, at: Position) -> list[Link]:
    unit = _unit_at(db, at)
    uses = (each for named in unit_occurrences(db, unit).values() for each in named) if unit else ()
    return _links(db, ((_callee(db, each), each) for each in uses))


def _other_names(db: Database, use: Occurrence) -> list[Occurrence]:
    """The generics and bindings that this mention makes the procedure part of."""
    written = unit_occurrences(db, use.loc.unit)
    if use.site.is_binding:
        return [
            each
            for named in written.values()
            for each in named
            if each.site is use.site and each.role == "own member"
        ]
    if not (
        isinstance(use.site.stmt, decl.ModuleProcedure | decl.Declaration | decl.Generic)
        or use.role == "header"
    ):
        return []
    scope = use.site.scope.host if use.role == "header" else use.site.scope
    symbols = scope.symbols.items() if scope and scope.owner.unit == use.loc.unit else ()
    generics = (
        name
        for name, each in symbols
        if isinstance(each, Generic) and any(s.name == use.name for s in each.specifics)
    )
    return [each for name in generics for each in written.get(name, [])[:1]]


def incoming(db: Database, at: Position) -> list[Link]:
    unit = _unit_at(db, at)
    if unit is None:
        return []
    pending = [each for each in named_in(db, unit, unit.name) if each.role == "header"][:1]
    seen = {meaning(db, each).place for each in pending}
    found = []
    for name in pending:
        for use in uses_of(db, name):
            if _callee(db, use) == unit:
                found.append((use.loc.unit, use))
            for other in _other_names(db, use):
                if (place := meaning(db, other).place) not in seen:
                    seen.add(place)
                    pending.append(other)
    return _links(db, found)
