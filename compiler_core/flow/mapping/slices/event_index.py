"""Finds the events of a procedure that mention some variables, without a look at all the others.

A procedure has a slice for each of its objects, and each slice needs only a few of its events.
"""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage.paths import Root
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple, unique

JUMPS, LOOP_JUMPS, STOPS = Root("", "jumps"), Root("", "loop jumps"), Root("", "stops")
"""Stand for the events of control flow. The last two matter only inside what is kept for another reason."""


class Entry(NamedTuple):
    event: ev.Event
    bodies: tuple[IndexedBody, ...]
    """Those inside the event."""


@unique
class IndexedBody:
    entries: list[Entry]
    using: dict[Root, list[int]]
    changing: dict[Root, list[int]]
    """The positions of the entries that use each variable, and of those that may change it."""

    def select(self, used: Iterable[Root], changed: Iterable[Root]) -> list[Entry]:
        positions = {at for root in used for at in self.using.get(root, ())}
        if self.changing:
            positions.update(at for root in changed for at in self.changing.get(root, ()))
        return [self.entries[at] for at in sorted(positions)]


@query
def indexed_events(db: Database, unit: UnitId) -> IndexedBody:
    return _indexed(procedure_events(db, unit), fp.inventory(db, unit))


def _indexed(events: ev.Events, inventory: fp.Inventory) -> IndexedBody:
    body = IndexedBody([], {}, {})
    for at, event in enumerate(events):
        nested = [arm.body for arm in event.arms] if type(event) is ev.Branch else []
        nested += [event.body] if type(event) is ev.Loop or type(event) is ev.Task else []
        bodies = tuple([_indexed(inner, inventory) for inner in nested])
        body.entries.append(Entry(event, bodies))
        used, changed = _own_roots(event, inventory)
        for inner in bodies:
            used |= inner.using.keys() - {STOPS, *[LOOP_JUMPS] * (type(event) is ev.Loop)}
            changed |= inner.changing.keys()
        for root in used:
            body.using.setdefault(root, []).append(at)
        for root in changed:
            body.changing.setdefault(root, []).append(at)
    return body


def _own_roots(event: ev.Event, inventory: fp.Inventory) -> tuple[set[Root], set[Root]]:
    match event:
        case ev.Touch() | ev.Transfer() | ev.Lifetime() | ev.Point() | ev.Escape():
            return {event.path.root}, {event.path.root} if fp.flags_of(event) & fp.CHANGES else set()
        case ev.Decided():
            return set(), {event.path.root}
        case ev.Call():
            uses = inventory.calls[event.loc, event.callee]
            return {*uses, *[STOPS] * (event.callee in inventory.stopping)}, {
                root for root, found in uses.items() if any(flags & fp.CHANGES for flags in found.values())
            }
        case ev.Wait() | ev.Task() if isinstance(event, ev.Wait) or event.depends:
            return {fp.TASKS.root}, set()
        case ev.Jump(kind=kind, label=label):
            return {
                STOPS if kind == "stop" else JUMPS if label is not None or kind == "return" else LOOP_JUMPS
            }, set()
    return {JUMPS} if isinstance(event, ev.Landing) else set(), set()
