"""Finds uses of a family of arrays that its region's events do not show. Each keeps it out of the region.

They are made by code that the preprocessor skips, by procedures that no `call` names, by the bounds in a
declaration, and through an address that MPI or C was given earlier.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import callees_of, leads_to_device
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.storage.paths import Path, scope_key
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.porting.data.families import WHOLE_UNIT, Family, Reach
from compiler_core.porting.holders import Level, levels_from
from compiler_core.porting.nests.storage import values_in_bounds
from compiler_core.porting.places import name_of, refusal, switched_off
from compiler_core.porting.uses import (
    flags_on,
    messages_between,
    path_of,
    place_of,
    unit_uses,
    uses_between,
    with_callers,
)
from compiler_core.query import Database
from compiler_core.results import Note, Refusal
from compiler_core.sema.call_graph import candidates
from compiler_core.sema.program import unit_scope, unit_typer
from compiler_core.sema.symbols import Generic, Procedure, Symbol, Variable, as_record
from compiler_core.xref.positions import unit_extent
from compiler_core.xref.search import files_with

_IMPLIED = ("operator(", "assignment(", "read(", "write(")


def require_none(db: Database, reach: Reach, family: Family) -> None:
    for unit, paths in family.names.items():
        _require_not_skipped(db, reach, unit, paths)
        _require_no_unseen_kernels(db, reach, unit, paths)
        if unit != reach.unit:
            _require_no_bounds(db, unit, paths)
    for path in family.members:
        _require_no_implied_calls(db, path)
        _require_not_lent(db, reach, path)
        _require_no_pending_receive(db, reach, path)


def _calls_at(db: Database, unit: UnitId, index: int) -> Iterator[tree.Invocation]:
    events = (event for step in tree.steps_at(unit_flow(db, unit).body, index) for event in step.events)
    return (event for event in events if isinstance(event, tree.Invocation))


def _definitions(db: Database, unit: UnitId, symbol: Symbol | None) -> Iterator[UnitId]:
    for own in symbol.specifics if isinstance(symbol, Generic) else (symbol,):
        for versions in candidates(db, unit, own) if isinstance(own, Procedure) else ():
            yield from versions


def _require_not_skipped(db: Database, reach: Reach, unit: UnitId, paths: set[Path]) -> None:
    for span, lines in switched_off(db, reach.extent if unit == reach.unit else unit_extent(db, unit)):
        typer = unit_typer(db, unit)
        places = filter(None, (place_of(db, typer, path) for path in paths))
        names = {place.entity.name if place.path else name_of(typer.scope, place.root) for place in places}
        names |= {path.root.name for path in paths if path.root.block >= 0}
        words = {word for line in lines for word in line}
        symbols = (typer.scope.lookup(word) or Procedure(word) for word in sorted(words))
        called = (callee for symbol in symbols for callee in _definitions(db, unit, symbol))
        if names & words or any(_uses_unpassed(db, callee, paths) for callee in called):
            raise Refusal(Note(span, "code that the preprocessor skips uses it here"))


def _uses_unpassed(db: Database, unit: UnitId, paths: set[Path]) -> bool:
    visible = [path for path in paths if path.root.is_visible_in(scope_key(unit))]
    return bool(visible and flags_on(unit_uses(db, unit), visible))


def _require_no_unseen_kernels(db: Database, reach: Reach, unit: UnitId, paths: set[Path]) -> None:
    """A call that cannot be followed gets updates around it, which would undo the work of its kernels."""
    for use in uses_between(db, unit, *reach.stretch_of(unit)):
        is_lost = isinstance(use.event, ev.Escape) and any(map(use.bears_on, paths))
        for call in _calls_at(db, unit, use.at) if is_lost else ():
            is_followed = bool(callees_of(db, unit, call.procedure))
            passed = [argument.procedure for argument in call.arguments if argument]
            unseen = passed if is_followed else [*passed, call.procedure]
            callees = (callee for procedure in unseen for callee in _definitions(db, unit, procedure))
            if (call.is_indirect and not is_followed) or any(leads_to_device(db, own) for own in callees):
                raise refusal(db, call.loc, "this call cannot be followed, and may launch kernels")


def _require_no_bounds(db: Database, unit: UnitId, paths: set[Path]) -> None:
    declared = (own for own in unit_scope(db, unit).symbols.values() if isinstance(own, Variable))
    for variable in (own for own in declared if own.owner.unit == unit):
        for used in values_in_bounds(variable):
            if any(map(path_of(db, used).overlaps, paths)):
                raise refusal(db, Loc(unit, 0), f"the bounds of `{variable.name}` are read from it")


def _require_no_implied_calls(db: Database, path: Path) -> None:
    """The call graph lacks defined operators, defined assignment and final procedures."""
    if path.root.role != "static":
        return
    units = (unit for file in files_with(db, path.root.name) for unit in file_units(db, file))
    users = {unit for unit in units if any(use.path.overlaps(path) for use in unit_uses(db, unit))}
    for unit in sorted(with_callers(db, users), key=scope_key):
        if unit.host and any(
            isinstance(own, Procedure) and own.unit == unit for own in _implied(db, unit.host)
        ):
            raise refusal(db, Loc(unit, 0), f"`{unit.name}` uses it, and may run where no call names it")


def _implied(db: Database, module: UnitId) -> Iterator[Symbol]:
    for name, symbol in unit_scope(db, module).symbols.items():
        if isinstance(symbol, Generic) and name.startswith(_IMPLIED):
            yield from symbol.specifics
        if record := as_record(symbol):
            specifics = {specific for generic, specific in record.generics if generic.startswith(_IMPLIED)}
            yield from (*record.finals, *(own.procedure for own in record.bindings if own.name in specifics))


def _require_no_pending_receive(db: Database, reach: Reach, member: Path) -> None:
    unit, last = reach.unit, reach.stretch[0] - 1
    for at in (use.at for use in uses_between(db, unit, 0, last) if use.path.overlaps(member)):
        if messages_between(db, unit, at, at).starts and not messages_between(db, unit, at, last).waits:
            raise refusal(db, Loc(unit, at), "this receive may still be under way in the region")


def _require_not_lent(db: Database, reach: Reach, member: Path) -> None:
    """To `c_loc`, a window or a persistent request, in any procedure that can reach it."""
    levels = levels_from(db, Level(reach.unit, reach.stretch[0], member))
    for top, path in dict.fromkeys((level.unit, level.path) for level in levels):
        for unit, paths in Reach(db, top, WHOLE_UNIT, reach.extent).family(path).names.items():
            for use in (use for use in unit_uses(db, unit) if any(map(use.path.overlaps, paths))):
                is_taken = isinstance(use.event, ev.Escape) and use.event.extent == "for good"
                names = (call.name for call in _calls_at(db, unit, use.at))
                if is_taken or any(name.startswith("mpi_") and name.endswith("_init") for name in names):
                    raise refusal(db, Loc(unit, use.at), "its address is kept here, for later use")
