"""Tells how a variable came to be stale or unmapped, for the rules that read `flow.simulation`."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding, Related, chain, through
from compiler_core.flow.access.effects import trail
from compiler_core.flow.mapping.environment import Fault
from compiler_core.flow.mapping.events import Move, Touch
from compiler_core.flow.mapping.simulation import data_faults
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.project.index import procedure_files
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Remedy

ONLY_A_PART = ", but for only the part that changed, as the other copy holds newer values too"
_DONE = {"read": "read", "write": "written", "free": "deallocated", "allocate": "allocated"}


def faults(db: Database, unit: UnitId, code: str) -> Iterator[Fault]:
    """Those that a called procedure shows by itself are left to it."""
    for fault in data_faults(db, unit):
        if fault.code == code and not _rests_on_a_guess(db, unit, fault):
            callees = {each.unit for each in (*fault.event.via, fault.event.loc)} - {unit}
            inner = (each for callee in callees for each in data_faults(db, callee))
            if not any((each.code, each.event.loc) == (code, fault.event.loc) for each in inner):
                yield fault


def _rests_on_a_guess(db: Database, unit: UnitId, fault: Fault) -> bool:
    """Projects keep a host and a device version of one procedure, and the build chooses."""
    events = filter(None, (fault.event, fault.gap and fault.gap.cause))
    units = {loc.unit for event in events for loc in way_to(db, event)}
    return any(
        each.path != unit.path and len(procedure_files(db, (each.name, each.path))) > 1 for each in units
    )


def way_to(db: Database, event: Touch | Move) -> list[Loc]:
    return [*event.via, *(trail(db, event.access) if isinstance(event, Touch) else (event.loc,))]


def note(db: Database, event: Touch | Move | None, what: str = "") -> Related:
    if event is None:
        return ()
    if isinstance(event, Touch):
        done = f"{_DONE.get(event.access.mode, 'used')} on the {'device' if event.kernel else 'host'}"
    else:
        done = "unmapped" if event.action == "exit" else "mapped" if event.action == "enter" else "copied"
    return chain(way_to(db, event), what or f"`{event.place}` is {done} here")


def told(
    db: Database, fault: Fault, at: Touch | Move, message: str, *more: Related, remedy: Remedy | None = None
) -> Finding:
    """A finding at one of the fault's events, with the others as notes."""
    gap = fault.gap
    events = (fault.mapped, gap and gap.cause, gap and gap.dropped, fault.other, fault.event)
    notes = [each for event in events if event is not at for each in note(db, event)]
    notes += (each for related in more for each in related)
    return through(way_to(db, at), message, tuple(notes), remedy, str(fault.place))


def spelt_item(db: Database, fault: Fault, beside: Touch) -> str | None:
    """How a directive next to an access can name all that is mapped."""
    mapped = fault.mapped
    if mapped and mapped.mapping.clause and not mapped.mapping.access.is_whole:
        is_usable = mapped.loc.unit == beside.loc.unit and mapped.hull and mapped.place == fault.place
        return spelling(db, mapped.loc) if is_usable else None
    place = beside.access.place
    return str(place) if place.rank == place.entity.rank and not beside.access.inside else None
