"""The call hierarchy: who calls a procedure and what it calls, with the place of each call.

The call graph's `definitions` says which units a call may run. This module finds the calls to ask about, and
their places, which the graph does not keep.

Callers are found by a search for the procedure's names, not from the graph's `callers`. Those edges serve the
analyses, so they are cheap rather than exact: they count a call of a generic for all its specifics, and in a
large workspace they stop at the procedure's own folder.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.ide.navigation.structure import OutlineItem, unit_item
from compiler_core.pft.location import locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.sema import calls, typed
from compiler_core.sema.call_graph import definitions
from compiler_core.sema.symbols import Generic, Procedure
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.expressions import Apply, Component, Name
from compiler_core.syntax.statements import Call
from compiler_core.syntax.tree import walk
from compiler_core.xref import members
from compiler_core.xref.declarations import header_name, unit_occurrences
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.progressive import Search
from compiler_core.xref.resolution import meaning
from compiler_core.xref.uses import Position, named_in, occurrence_at


class CallEdge(NamedTuple):
    other: OutlineItem
    calls: list[Span]
    """In the caller."""


def _unit_at(db: Database, at: Position) -> UnitId | None:
    occurrence = occurrence_at(db, at)
    place = meaning(db, occurrence).place if occurrence else None
    is_unit = place and place == header_name(db, place.unit)
    return (
        place.unit if place and is_unit and unit_kind(db, place.unit) not in ("module", "submodule") else None
    )


def procedure_at(db: Database, at: Position) -> OutlineItem | None:
    unit = _unit_at(db, at)
    return unit_item(db, unit) if unit else None


def _callees(db: Database, use: Occurrence) -> tuple[UnitId, ...]:
    """The units that this name may call. There are none if it does not stand in a call."""
    if use.role not in ("called", "applied", "member"):
        return ()
    symbol, caller = meaning(db, use).symbol, use.loc.unit
    # The arguments choose among a generic's specifics, and the object's type among a binding's overrides.
    needs_types = isinstance(symbol, Generic) or (isinstance(symbol, Procedure) and use.role == "member")
    if needs_types and (chosen := _typed_call(db, use)) and (units := definitions(db, caller, chosen)):
        return units
    return definitions(db, caller, symbol) if isinstance(symbol, Procedure) else ()


def _typed_call(db: Database, use: Occurrence) -> Procedure | None:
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


def edges(calls: Iterable[tuple[OutlineItem, Span]]) -> list[CallEdge]:
    found: dict[OutlineItem, set[Span]] = {}
    for other, span in calls:
        found.setdefault(other, set()).add(span)
    return sorted(
        (CallEdge(other, sorted(spans)) for other, spans in found.items()), key=lambda edge: edge.calls
    )


def outgoing(db: Database, at: Position) -> list[CallEdge]:
    unit = _unit_at(db, at)
    uses = (use for named in unit_occurrences(db, unit).values() for use in named) if unit else ()
    return edges((unit_item(db, callee), locate(db, use.loc)) for use in uses for callee in _callees(db, use))


def _other_names(use: Occurrence) -> Iterator[str]:
    """The names that this statement gives a procedure: by `use`, as a binding, or as part of a generic."""
    site = use.site
    match site.stmt:
        case decl.Use(items=items):
            yield from (item.local.id for item in items if item.remote.id == use.name)
        case decl.Generic(name):
            yield name.id
        case decl.Declaration(entities=entities) if site.is_binding:
            yield from (entity.name.id for entity in entities)
        case decl.ModuleProcedure() | decl.Declaration() | decl.Header():
            scope = site.scope.host if use.role == "header" else site.scope
            symbols = scope.symbols if scope and scope.owner.unit == use.loc.unit else {}
            for name_given, symbol in symbols.items():
                if isinstance(symbol, Generic) and use.name in (one.name for one in symbol.specifics):
                    yield name_given


def incoming(db: Database, at: Position) -> Search[tuple[OutlineItem, Span]] | None:
    """Each call, with its caller."""
    unit = _unit_at(db, at)
    header = (
        next((use for use in named_in(db, unit, unit.name) if use.role == "header"), None) if unit else None
    )
    if not (unit and header):
        return None

    def visit(use: Occurrence) -> tuple[list[tuple[OutlineItem, Span]], Iterator[str]]:
        is_call = unit in _callees(db, use)
        return [(unit_item(db, use.loc.unit), locate(db, use.loc))] if is_call else [], _other_names(use)

    return Search(db, header, (unit.name,), visit)
