"""A procedure's copies, launches and host accesses to mapped data, in the order in which they are written.

A call holds the rows of its callee, for the state of the data at that call. They use the outermost
procedure's names. An arm that a constant argument rules out is left out. `picture.py` has the rows.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.flow.access import affine
from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.conditions import Condition, decide
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.mapping.program import units_above
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.storage import paths
from compiler_core.ide.kernels.observations import Contexts, Observations, contexts_of
from compiler_core.ide.kernels.picture import (
    MOST_ROWS,
    Item,
    Row,
    holding,
    merged,
    with_host_rows_merged,
    within_limit,
)
from compiler_core.ide.kernels.sizes import element_bytes
from compiler_core.ide.kernels.transfers import described, size_of
from compiler_core.ide.kernels.waste import Repeat, repeats_from, repeats_through, waste
from compiler_core.openmp.kernels import unit_plans
from compiler_core.pft.location import Loc, statement_text
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Cancelled, Database, query
from compiler_core.records import NamedTuple
from compiler_core.xref.positions import line_of, units_on


class Movement(NamedTuple):
    procedure: str
    rows: tuple[Row, ...]


class _Place(NamedTuple):
    """Where the walk is."""

    seen: Observations
    repeats: frozenset[Repeat]
    calls: tuple[ev.Call, ...] = ()
    is_conditional: bool = False
    is_switched_off: bool = False
    """A named constant rules it out. It is drawn, since another build runs it, but not its implied maps."""
    facts: frozenset[Condition[paths.Path]] = frozenset()


def movement(db: Database, path: Path, line: int) -> Movement | None:
    for unit in units_on(db, path, range(line, line + 1)):
        if unit_kind(db, unit) not in ("module", "submodule", "block data"):
            return _movement(db, unit)
    return None


@query
def _movement(db: Database, unit: UnitId) -> Movement:
    return Movement(unit.name or "main", _Lister(db, unit).all_rows())


class _Lister:
    def __init__(self, db: Database, unit: UnitId) -> None:
        self._db, self._unit = db, unit
        self._observations: dict[Contexts, Observations] = {}
        self._calls: dict[object, tuple[Row, ...]] = {}
        self._room = MOST_ROWS
        """For launches, data directives and different calls."""
        self._stopped_at: Loc | None = None

    def all_rows(self) -> tuple[Row, ...]:
        repeats = repeats_from(self._db, self._unit, units_above(self._db, (self._unit,)))
        start = _Place(self._seen(contexts_of(self._db, self._unit)), repeats)
        rows = within_limit(self._block(procedure_events(self._db, self._unit), start))
        if self._stopped_at:
            note = f"a picture has at most {MOST_ROWS:,} directives and calls; show one of the callees"
            rows += (self._row(self._stopped_at, "unfollowed", Item("the rest", note=note)),)
        return rows

    def _seen(self, contexts: Contexts) -> Observations:
        if contexts not in self._observations:
            self._observations[contexts] = Observations(self._db, contexts)
        return self._observations[contexts]

    def _block(self, events: ev.Events, at: _Place) -> tuple[Row, ...]:
        return with_host_rows_merged(self._rows(events, at))

    def _rows(self, events: ev.Events, at: _Place) -> Iterator[Row]:
        for event in events:
            if self._room <= 0:
                self._stopped_at = self._stopped_at or event.loc
                return
            match event:
                case ev.Touch(side="host") if event.construct is None and self._is_mapped(event, at):
                    kind = "host-write" if event.writes else "host-read"
                    yield self._row(event.loc, kind, Item(self._name(event, at), None, at.is_conditional))
                case ev.Task():
                    yield from self._task(event, at)
                case ev.Call():
                    yield from self._call(event, at)
                case ev.Unfollowed(loc, name, reason):
                    yield self._row(
                        loc, "unfollowed", Item(name, None, at.is_conditional, f"a procedure {reason}")
                    )
                case ev.Loop():
                    yield from self._loop(event, at)
                case ev.Branch():
                    yield from self._branch(event, at)

    def _loop(self, loop: ev.Loop, at: _Place) -> tuple[Row, ...]:
        """One that only the host takes part in needs no box."""
        header = " ".join(statement_text(self._db, Loc(loop.loc.unit, loop.loc.index)).split())
        row = holding(self._row(loop.loc, "loop", Item(header)), self._block(loop.body, at))
        return (row,) if row.inside.launches or row.inside.copies else row.rows

    def _branch(self, branch: ev.Branch, at: _Place) -> Iterator[Row]:
        for guard, _, body in branch.arms:
            outcome = decide(guard, at.facts) if isinstance(guard, tuple) else guard or None
            at = at._replace(is_conditional=True) if outcome is None else at
            inside = at._replace(is_switched_off=True) if guard is False else at
            yield from self._rows(body, inside) if outcome is not False else ()
            if outcome:
                return

    def _row(self, loc: Loc, kind: str, item: Item, directive_line: int | None = None) -> Row:
        return Row(loc.unit.path, line_of(self._db, loc.unit, loc.index), kind, (item,), directive_line)

    def _name(self, event: ev.Touch | ev.Transfer, at: _Place) -> str:
        return _outer_name(event.path, str(event.access.place), at.calls)

    def _is_mapped(self, event: ev.Touch, at: _Place) -> bool:
        uses, steps = fp.inventory(self._db, event.loc.unit).footprint.uses, at.seen.steps(event)
        is_present = any(step.before[0].presence or step.before[0].host for step in steps)
        return is_present or bool(steps and not at.calls and fp.flags_for(uses, (event.path,)) & fp.MAP)

    def _task(self, task: ev.Task, at: _Place) -> Iterator[Row]:
        self._room -= 1
        transfers = [
            event
            for event in task.body
            if isinstance(event, ev.Transfer) and (event.mapping.clause or not at.is_switched_off)
        ]
        transfers.sort(key=lambda transfer: (not transfer.mapping.clause, transfer.loc.start))
        unit, plan = task.loc.unit, unit_plans(self._db, task.loc.unit).constructs.get(task.loc.index)
        yield from merged(
            self._transfers([event for event in transfers if event.action != "exit"], task.loc, at)
        )
        if task.is_launch:
            launch = Item(task.construct.directive.name, None, at.is_conditional)
            yield self._row(task.loc, "launch", launch, line_of(self._db, unit, task.loc.index))
        end = Loc(unit, plan.node.last) if plan else task.loc
        yield from merged(self._transfers([event for event in transfers if event.action == "exit"], end, at))

    def _transfers(self, transfers: list[ev.Transfer], loc: Loc, at: _Place) -> Iterator[Row]:
        for event in transfers:
            size = self._constant_bytes(event, at) if at.calls else size_of(self._db, event)
            found = described(self._db, event, at.seen.steps(event), self._name(event, at), size)
            if found.kind:
                why = waste(event, at.seen, at.repeats) if found.kind in ("to", "from") else None
                item = Item(
                    found.name, found.bytes, at.is_conditional or not found.is_certain, found.note, why
                )
                directive = event.construct.loc
                yield self._row(loc, found.kind, item, line_of(self._db, directive.unit, directive.index))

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

    def _call(self, call: ev.Call, at: _Place) -> Iterator[Row]:
        contexts, named = at.seen.inside(call), Item(call.callee.name, None, at.is_conditional)
        if call.callee in (self._unit, *(outer.callee for outer in at.calls)):
            if leads_to_device(self._db, call.callee):
                yield self._row(call.loc, "unfollowed", named._replace(note="a recursive call"))
        elif contexts.given or contexts.assumed or leads_to_device(self._db, call.callee):
            calls = (*at.calls, call)
            names = tuple(_outer_name(binding.inner, binding.name, calls) for binding in call.bindings)
            repeats = repeats_through(call, at.repeats)
            key = (
                contexts,
                repeats,
                call.facts,
                names,
                tuple(outer.values for outer in calls if outer.values),
                at.is_switched_off,
            )
            if self._db.should_cancel():
                raise Cancelled  # All that it asks may be known already, so no query would look.
            if key not in self._calls:
                self._room -= 1
                repeats |= repeats_from(self._db, call.callee, [call.callee])
                inside = _Place(
                    self._seen(contexts), repeats, calls, False, at.is_switched_off, frozenset(call.facts)
                )
                self._calls[key] = self._block(procedure_events(self._db, call.callee), inside)
            if rows := self._calls[key]:
                yield holding(self._row(call.loc, "call", named), rows)


def _outer_name(path: paths.Path, name: str, calls: tuple[ev.Call, ...]) -> str:
    for call in reversed(calls):
        if binding := next((bound for bound in call.bindings if bound.inner.root == path.root), None):
            path, name = binding.outer.then(path.parts), paths.spelt(binding.name, path.parts)
    return name
