"""Which data directives, in a procedure or in its callers, may have put an array on the device already."""

from __future__ import annotations

from compiler_core.flow.access.calls import are_other_programs
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage.paths import Path
from compiler_core.pft.nodes import UnitId
from compiler_core.porting.places import placed
from compiler_core.porting.uses import flags_on, unit_uses
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import callers


class Level(NamedTuple):
    """A statement, and the array as its procedure knows it."""

    unit: UnitId
    at: int
    path: Path


def levels_from(db: Database, start: Level) -> list[Level]:
    """It, and every call that leads to it from a procedure in which the array exists."""
    found, seen = [start], {start}
    for unit, _, path in found:
        for caller in (own for own in callers(db, unit) if not are_other_programs(db, own, unit)):
            for call in ev.flattened(procedure_events(db, caller)):
                outer = fp.outward(call, path) if isinstance(call, ev.Call) and call.callee == unit else None
                if outer and (level := Level(caller, call.loc.index, outer)) not in seen:
                    seen.add(level)
                    found.append(level)
    return found


def is_held(db: Database, levels: list[Level]) -> bool:
    """By a `target data` around one of the statements, or by a `target enter data` anywhere."""
    for unit, index, path in levels:
        around = {outer.index for outer in placed(db, unit)[index].around}
        for use in (use for use in unit_uses(db, unit) if use.path.overlaps(path)):
            if use.flags & fp.ENTER or (use.at in around and isinstance(use.event, ev.Transfer)):
                return True
    return False


def is_overwritten_by_host(db: Database, levels: list[Level]) -> bool:
    """Whether it stays on the device, and an update or an `always` map copies the host's values over it."""
    is_present = any(level.path.root.is_resident for level in levels) or is_held(db, levels)
    known = {(unit, path) for unit, _, path in levels}
    return is_present and any(flags_on(unit_uses(db, unit), (path,)) & fp.COPY_IN for unit, path in known)
