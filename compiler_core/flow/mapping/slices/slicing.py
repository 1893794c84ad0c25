"""The slice of a procedure for one object: only the events that bear on it, in their branches and loops.

Of the variables that its conditions test, a slice keeps where they change, so that two tests can be seen to
agree. An edit that does not concern the object leaves its slice equal, and nothing is solved again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from compiler_core.flow.access.conditions import Condition, Value, variables_of
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.slices import footprints as fp
from compiler_core.flow.mapping.slices.event_index import (
    JUMPS,
    LOOP_JUMPS,
    STOPS,
    Entry,
    IndexedBody,
    indexed_events,
)
from compiler_core.flow.storage.paths import Path, Root, covering
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.syntax.tree import node


@node
class Change:
    """A tested variable gets a value, which is known only if it is a constant."""

    path: Path
    constant: Value | None = None
    is_redefined: bool = False
    """It may also have another type or size, or have ceased to exist."""
    condition: Condition[Path] | None = None
    """The value of a logical one."""


@node
class Invoke:
    call: ev.Call
    flags: int
    changes: tuple[Change, ...]

    @property
    def loc(self) -> Loc:
        return self.call.loc


class Choice(NamedTuple):
    branch: ev.Branch
    """Without the bodies of its arms."""
    arms: tuple[Body, ...]


class Repetition(NamedTuple):
    loop: ev.Loop
    """Without its body."""
    body: Body


Instruction = (
    ev.Touch | ev.Transfer | ev.Lifetime | ev.Point | ev.Escape | ev.Task | ev.Wait | Change | Invoke
)
Item = Instruction | Choice | Repetition | ev.Jump | ev.Landing


class Body(NamedTuple):
    items: tuple[Item, ...]
    flags: int
    """What it may do to the object, and `WAIT`."""
    jumps: frozenset[str]
    """The kinds that may leave it or land in it."""


class Slice(NamedTuple):
    body: Body
    family: frozenset[Path]
    """Every path that may denote the object."""
    watched: frozenset[Path]
    """The variables about which facts can be kept."""
    preset: frozenset[Path]
    """Those of them that this procedure sets to a constant."""


class SliceKey(NamedTuple):
    unit: UnitId
    paths: frozenset[Path]
    has_running_tasks: bool


_CallChanges = Callable[[Loc, UnitId], Callable[[Path], Change | None]]


def _change_by(uses: fp.Uses, path: Path) -> Change | None:
    return (
        Change(path, None, fp.is_redefined(uses, path)) if fp.flags_for(uses, (path,)) & fp.CHANGES else None
    )


@query
def _call_changes(db: Database, unit: UnitId) -> _CallChanges:
    """What each call does to a tested variable. All the slices of a procedure ask much the same."""
    calls = fp.inventory(db, unit).calls
    return cache(lambda loc, callee: cache(partial(_change_by, calls[loc, callee])))


@query
def procedure_slice(db: Database, key: SliceKey) -> Slice:
    events, inventory = indexed_events(db, key.unit), fp.inventory(db, key.unit)
    has_tasks = key.has_running_tasks or bool(fp.task_flags(inventory.footprint.uses) & fp.NOWAIT)
    family = fp.aliases_closure(key.paths, inventory.footprint.links)
    slicer = _Slicer(inventory, _call_changes(db, key.unit), family, has_tasks)
    body = slicer.body(events)
    if slicer.watch(
        slicer.tested.union(path for path in inventory.flags_set if path.root.role != "local"), events
    ):
        body = slicer.body(events)
    return Slice(body, slicer.family, slicer.watched, frozenset(slicer.preset))


class _Slicer:
    """It goes over the events twice: to find which variables are tested, and then where they change."""

    def __init__(
        self, inventory: fp.Inventory, call_changes: _CallChanges, family: frozenset[Path], has_tasks: bool
    ) -> None:
        self._call_changes = call_changes
        self.calls, self.family, self._has_tasks = inventory.calls, family, has_tasks
        self._stopping, self._assigned = inventory.stopping, inventory.assigned
        self._wider = {wider for path in family for wider in covering(path.root)}
        self._roots = {path.root for path in family}
        self._wanted = (*self._roots, *self._wider, JUMPS, LOOP_JUMPS, STOPS, *[fp.TASKS.root] * has_tasks)
        self._watched_in: dict[Root, list[Path]] = {}
        """By each root that covers them."""
        self.watched: frozenset[Path] = frozenset()
        self.tested: set[Path] = set()
        self.preset: set[Path] = set()

    def watch(self, paths: set[Path], events: IndexedBody) -> bool:
        """Whether any of them may change."""
        paths = paths.union(source for path in paths for source in self._assigned.get(path, ()))
        self.watched = frozenset(paths)
        for path in sorted(paths):
            for root in events.changing.keys() & {path.root, *covering(path.root)}:
                self._watched_in.setdefault(root, []).append(path)
        return bool(self._watched_in)

    def body(self, events: IndexedBody) -> Body:
        items: list[Item] = []
        flags, jumps = 0, set[str]()
        for entry in events.select(self._wanted, self._watched_in) if events.entries else ():
            inner = self._entry(entry)
            items += (item for item in inner.items if not (items and _repeats(item, items[-1])))
            flags = fp.followed_by(flags, inner.flags)
            jumps |= inner.jumps
        return Body(tuple(items), flags, frozenset(jumps))

    def _entry(self, entry: Entry) -> Body:
        match event := entry.event:
            case ev.Touch() | ev.Transfer() | ev.Lifetime() | ev.Point() | ev.Escape():
                return self._simple(event)
            case ev.Call():
                made = self._call(event)
                stop = [ev.Jump(event.loc, "stop")] * (event.callee in self._stopping)
                return made._replace(items=(*made.items, *stop))
            case ev.Task():
                inner = self.body(entry.bodies[0])
                kept = tuple(
                    item for item in inner.items if isinstance(item, ev.Touch | ev.Transfer | ev.Escape)
                )
                task = (replace(event, body=kept),) if kept or (event.depends and self._has_tasks) else ()
                waits = fp.WAIT if event.depends and not event.nowait else 0
                return _plain((*task, *_changes_in(inner)), inner.flags | waits)
            case ev.Wait():
                return _plain((event,), fp.WAIT)
            case ev.Decided(path, _, constant):
                return _plain((Change(path, constant),))
            case ev.Branch():
                return self._branch(event, tuple([self.body(arm) for arm in entry.bodies]))
            case ev.Loop():
                return self._loop(event, self.body(entry.bodies[0]))
            case ev.Jump(kind=kind, label=label):
                return Body((event,), 0, frozenset({kind if label is None else "goto"} - {"stop"}))
            case ev.Landing():
                return Body((event,), 0, frozenset({"goto"}))
        return _plain(())

    def _concerns(self, path: Path | None) -> bool:
        if path is None or path.root not in self._roots:
            return path is not None and path.root in self._wider
        return any(path.overlaps(member) for member in self.family)

    def _simple(self, event: ev.Touch | ev.Transfer | ev.Lifetime | ev.Point | ev.Escape) -> Body:
        path, flags, items = event.path, fp.flags_of(event), list[Item]()
        if concerns := self._concerns(path):
            items.append(event)
        constant = event.constant if type(event) is ev.Touch and not event.access.subscripts else None
        condition = event.condition if type(event) is ev.Touch else None
        if flags & fp.CHANGES:
            for watched in self._watched_in.get(path.root, ()):
                if watched.root != path.root or watched.overlaps(path):
                    is_redefined = bool(flags & (fp.REBIND | fp.FREE)) and watched.below(path) is not None
                    items.append(
                        Change(watched, constant if watched == path else None, is_redefined, condition)
                    )
                    self.preset.update([watched] if constant is not None else ())
        return _plain(tuple(items), flags * concerns)

    def _call(self, call: ev.Call) -> Body:
        uses = self.calls[call.loc, call.callee]
        flags, tasks = fp.flags_for(uses, self.family) & fp.OF_DATA, fp.task_flags(uses) * self._has_tasks
        near = sorted(
            {path for root in self._watched_in.keys() & uses.keys() for path in self._watched_in[root]}
        )
        changes = tuple(filter(None, map(self._call_changes(call.loc, call.callee), near)))
        if not flags:
            # A wait in its place may hide a race, but never makes one up.
            return _plain((*changes, *[ev.Wait(call.loc)] * bool(tasks)), fp.WAIT * bool(tasks))
        if not self.watched:
            self.tested.update(
                Path(root, parts)
                for root, found in uses.items()
                for parts in found
                if found[parts] & fp.TESTED
            )
        return _plain((Invoke(call, flags | tasks, changes),), flags | tasks & fp.WAIT)

    def _test(self, *guards: ev.Guard) -> None:
        self.tested.update(
            path for guard in guards if isinstance(guard, tuple) for path in variables_of(guard)
        )

    def _is_watched(self, branch: ev.Branch) -> bool:
        guards = [arm.guard for arm in branch.arms[:-1]]
        return all(
            isinstance(guard, tuple) and self.watched.issuperset(variables_of(guard)) for guard in guards
        )

    def _branch(self, branch: ev.Branch, arms: tuple[Body, ...]) -> Body:
        flags, jumps = 0, frozenset[str]().union(*(arm.jumps for arm in arms))
        for arm in arms:
            flags |= arm.flags
        changes = (item for arm in arms for item in arm.items if type(item) is Change)
        sets_a_flag = any(change.condition or isinstance(change.constant, bool) for change in changes)
        if not (flags & fp.OF_DATA or jumps or (sets_a_flag and self._is_watched(branch))):
            return _flattened(arms, branch.loc)
        self._test(*(arm.guard for arm in branch.arms))
        outline = replace(branch, arms=tuple(arm._replace(body=()) for arm in branch.arms))
        return Body((Choice(outline, arms),), flags, jumps)

    def _loop(self, loop: ev.Loop, body: Body) -> Body:
        jumps = body.jumps - {"exit", "cycle"}
        if not (body.flags & fp.OF_DATA or jumps):
            return _flattened((body,), loop.loc)
        if loop.trips != 0 and all(type(item) is ev.Touch for item in body.items):
            return body  # Its accesses already cover every pass.
        self._test(loop.guard)
        return Body((Repetition(replace(loop, body=()), body),), body.flags, jumps)


def _plain(items: tuple[Item, ...], flags: int = 0) -> Body:
    return Body(items, flags, frozenset())


def _repeats(item: Item, previous: Item) -> bool:
    return type(item) is type(previous) and (
        type(item) is ev.Wait or (type(item) is Change and item == previous)
    )


def _changes_in(body: Body) -> list[Item]:
    return [Change(item.path, None, item.is_redefined) for item in body.items if type(item) is Change]


def _flattened(bodies: tuple[Body, ...], loc: Loc) -> Body:
    """For a branch or loop that leaves the object alone. A wait that may happen counts."""
    waits = any(isinstance(item, ev.Wait | ev.Task) for body in bodies for item in body.items)
    changes = dict.fromkeys(change for body in bodies for change in _changes_in(body))
    return _plain((*changes, *[ev.Wait(loc)] * waits), fp.WAIT * waits)
