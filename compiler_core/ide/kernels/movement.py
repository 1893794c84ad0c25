"""A procedure's copies, launches and host accesses to mapped data, in the order in which they are written.

A call is replaced by the rows of its callee, for the state of the data at that call. They stand on the call's
line and use the caller's names. An arm that a constant argument rules out is left out. If that gives too many
rows, each is drawn only once for a statement of the procedure, however many calls lead to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from compiler_core.flow.access import affine
from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.conditions import Condition, decide
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage import paths
from compiler_core.ide.kernels.observations import Contexts, Observations, contexts_of
from compiler_core.ide.kernels.sizes import element_bytes
from compiler_core.ide.kernels.transfers import described, size_of
from compiler_core.openmp.kernels import unit_plans
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database
from compiler_core.xref.positions import line_of, units_on

MOST_ROWS = 2000
_MOST_UNFOLDED = 400


class Event(NamedTuple):
    line: int
    kind: str
    """That of a `Transfer`, or `launch`, `host-read`, `host-write` or `unfollowed`."""
    label: str
    bytes: str | None
    depth: int
    """How many host loops lie around it."""
    conditional: bool
    note: str | None


class Movement(NamedTuple):
    procedure: str
    events: list[Event]


class _Place(NamedTuple):
    """Where the walk is."""

    seen: Observations
    calls: tuple[ev.Call, ...] = ()
    depth: int = 0
    is_conditional: bool = False
    is_switched_off: bool = False
    """A named constant rules it out. It is drawn, since another build runs it, but not its implied maps."""
    facts: frozenset[Condition[paths.Path]] = frozenset()


def movement(db: Database, path: Path, line: int) -> Movement | None:
    for unit in units_on(db, path, range(line, line + 1)):
        if unit_kind(db, unit) not in ("module", "submodule", "block data"):
            lister = _Lister(db, unit)
            rows = list(islice(lister.all_rows(folds=False), _MOST_UNFOLDED + 1))
            if len(rows) > _MOST_UNFOLDED:
                rows = list(islice(lister.all_rows(folds=True), MOST_ROWS + 1))
            if len(rows) > MOST_ROWS:
                note = f"the picture has a limit of {MOST_ROWS:,} rows; show a procedure that it calls"
                rows[-1] = Event(rows[-1].line, "unfollowed", "the rest", None, 0, False, note)
            return Movement(unit.name or "main", rows)
    return None


class _Lister:
    def __init__(self, db: Database, unit: UnitId) -> None:
        self._db, self._unit = db, unit
        self._observations: dict[Contexts, Observations] = {}
        self._shown: set[tuple[int, str, str]] = set()
        """The host's accesses since the last row of another kind."""
        self._drawn: set[object] | None = None
        """The rows and calls so far, if repeats are folded."""

    def all_rows(self, folds: bool) -> Iterator[Event]:
        self._shown, self._drawn = set(), set() if folds else None
        start = _Place(self._seen(contexts_of(self._db, self._unit)))
        return self.rows(procedure_events(self._db, self._unit), start)

    def _is_repeat(self, at: _Place, *key: object) -> bool:
        if self._drawn is None or not at.calls:
            return False
        count = len(self._drawn)
        self._drawn.add((at.calls[0].loc, *key))
        return len(self._drawn) == count

    def _seen(self, contexts: Contexts) -> Observations:
        if contexts not in self._observations:
            self._observations[contexts] = Observations(self._db, contexts)
        return self._observations[contexts]

    def rows(self, events: ev.Events, at: _Place) -> Iterator[Event]:
        for event in events:
            match event:
                case ev.Touch(side="host") if event.construct is None:
                    yield from self._host_access(event, at)
                case ev.Task():
                    yield from self._task(event, at)
                case ev.Call():
                    yield from self._call(event, at)
                case ev.Unfollowed(loc, name, reason):
                    yield from self._once(
                        self._row(loc.index, at, "unfollowed", name, f"a procedure {reason}"), at
                    )
                case ev.Loop(body=body):
                    yield from self.rows(body, at._replace(depth=at.depth + 1))
                case ev.Branch():
                    yield from self._branch(event, at)

    def _branch(self, branch: ev.Branch, at: _Place) -> Iterator[Event]:
        for guard, _, body in branch.arms:
            outcome = decide(guard, at.facts) if isinstance(guard, tuple) else guard or None
            at = at._replace(is_conditional=True) if outcome is None else at
            inside = at._replace(is_switched_off=True) if guard is False else at
            yield from self.rows(body, inside) if outcome is not False else ()
            if outcome:
                return

    def _row(self, index: int, at: _Place, kind: str, label: str, note: str | None = None) -> Event:
        line = line_of(self._db, self._unit, at.calls[0].loc.index if at.calls else index)
        return Event(line, kind, label, None, at.depth, at.is_conditional, note)

    def _once(self, row: Event, at: _Place) -> Iterator[Event]:
        if row[:3] not in self._shown and not self._is_repeat(at, row[:3]):
            self._shown.add(row[:3])
            yield row

    def _name(self, event: ev.Touch | ev.Transfer, at: _Place) -> str:
        path, name = event.path, str(event.access.place)
        for call in reversed(at.calls):
            if binding := next((bound for bound in call.bindings if bound.inner.root == path.root), None):
                path, name = binding.outer.then(path.parts), paths.spelt(binding.name, path.parts)
        return name

    def _is_mapped(self, event: ev.Touch, at: _Place) -> bool:
        uses, steps = fp.inventory(self._db, event.loc.unit).footprint.uses, at.seen.steps(event)
        is_present = any(step.before[0].presence or step.before[0].host for step in steps)
        return is_present or bool(steps and not at.calls and fp.flags_for(uses, (event.path,)) & fp.MAP)

    def _host_access(self, event: ev.Touch, at: _Place) -> Iterator[Event]:
        if self._is_mapped(event, at):
            kind = "host-write" if event.writes else "host-read"
            row = self._row(event.loc.index, at, kind, self._name(event, at))
            yield from self._once(row, at)

    def _task(self, task: ev.Task, at: _Place) -> Iterator[Event]:
        transfers = [
            event
            for event in task.body
            if isinstance(event, ev.Transfer) and (event.mapping.clause or not at.is_switched_off)
        ]
        plan = unit_plans(self._db, task.loc.unit).constructs.get(task.loc.index)
        self._shown.clear()
        yield from self._transfers(
            [event for event in transfers if event.action != "exit"], task.loc.index, at
        )
        if task.is_launch and not self._is_repeat(at, task.loc):
            label = task.construct.directive.name + f" in {task.loc.unit.name}" * bool(at.calls)
            yield self._row(task.loc.index, at, "launch", label)
        end = plan.node.last if plan else task.loc.index
        yield from self._transfers([event for event in transfers if event.action == "exit"], end, at)

    def _transfers(self, transfers: list[ev.Transfer], index: int, at: _Place) -> Iterator[Event]:
        for event in sorted(
            transfers, key=lambda transfer: (not transfer.mapping.clause, transfer.loc.start)
        ):
            size = self._constant_bytes(event, at) if at.calls else size_of(self._db, event)
            found = described(self._db, event, at.seen.steps(event), self._name(event, at), size)
            if found.kind and not self._is_repeat(at, event.loc, found[:2]):
                row = self._row(index, at, found.kind, found.name, found.note)
                yield row._replace(bytes=found.bytes, conditional=row.conditional or not found.is_certain)

    def _constant_bytes(self, event: ev.Transfer, at: _Place) -> str | None:
        """A callee's own names mean nothing here."""
        box, place = event.view.box, event.access.place
        for values in (dict(call.values) for call in reversed(at.calls)):
            box = tuple(
                affine.Interval(*(affine.substituted(end, values.get) for end in ends)) for ends in box
            )
        size, count = element_bytes(self._db, place.entity.type), affine.size(box)
        return (
            f"{size * count:,}"
            if size and count and len(box) == place.rank and not event.view.is_piece
            else None
        )

    def _call(self, call: ev.Call, at: _Place) -> Iterator[Event]:
        contexts = at.seen.inside(call)
        if call.callee in (self._unit, *(outer.callee for outer in at.calls)):
            if leads_to_device(self._db, call.callee):
                yield self._row(call.loc.index, at, "unfollowed", call.callee.name, "a recursive call")
        elif contexts.given or contexts.assumed or leads_to_device(self._db, call.callee):
            inside = at._replace(
                seen=self._seen(contexts), calls=(*at.calls, call), facts=frozenset(call.facts)
            )
            if not self._is_repeat(
                inside, contexts, call.facts, *(binding.name for binding in call.bindings)
            ):
                yield from self.rows(procedure_events(self._db, call.callee), inside)
