"""What a procedure, with all that it calls, may do to each path: a set of flags, whatever the order.

Footprints decide which objects are worth following, which calls concern an object, and what the arms of a
branch would have done to it. They are computed from the callees upwards. Those of a recursive component
start empty and grow until none changes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from compiler_core.flow.access.conditions import variables_of
from compiler_core.flow.mapping import events as ev
from compiler_core.flow.mapping.extraction.procedures import procedure_events
from compiler_core.flow.storage.paths import MOST_PARTS, Parts, Path, Root, covering, scope_key
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, cyclic_query, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import component, is_recursive

# They are plain integers, since `enum.Flag` is ten times slower.
HOST_READ, HOST_WRITE, DEVICE_READ, DEVICE_WRITE, PRIVATE_WRITE, MAP, ESCAPE = (1 << bit for bit in range(7))
COPY_IN, COPY_OUT = 1 << 7, 1 << 8
"""By a directive that stands alone, or by `always`."""
ENTER, EXIT, DELETE = 1 << 9, 1 << 10, 1 << 11
"""Unstructured maps. An `enter` and a later `exit` cancel."""
ALLOCATE, REBIND, FREE = 1 << 12, 1 << 13, 1 << 14
DEVICE_SET = 1 << 15
"""A write on the device that needs no earlier value."""
TESTED = 1 << 16
WAIT, NOWAIT = 1 << 17, 1 << 18
"""Of `TASKS`: it waits for tasks, or leaves some running."""
CHANGES = HOST_WRITE | DEVICE_WRITE | COPY_OUT | ESCAPE | REBIND
OF_DATA = TESTED - 1
TASKS = Path(Root("", "tasks"))

Uses = dict[Root, dict[Parts, int]]
Link = tuple[Path, Path]
"""A pointer, and a path whose storage it may come to denote."""


class Footprint(NamedTuple):
    uses: Uses
    links: frozenset[Link]
    sizes: frozenset[str]
    """The names in the bounds of its own accesses and maps."""
    always_stops: bool = False


class Inventory(NamedTuple):
    """A footprint that still has the procedure's local variables, and the share of each call."""

    footprint: Footprint
    calls: dict[tuple[Loc, UnitId], Uses]
    flags_set: frozenset[Path]
    """The logical variables that it sets to a constant. One may tell other procedures where data is."""
    stopping: frozenset[UnitId]
    """The callees that never return."""
    assigned: dict[Path, set[Path]]
    """For each logical variable, those that decide what it is set to."""


def followed_by(first: int, second: int) -> int:
    if first & ENTER and second & (ENTER | EXIT) == EXIT:
        return (first | second) & ~(ENTER | EXIT)
    return first | second


def flags_of(event: ev.Event) -> int:
    """What it does to its own path."""
    match event:
        case ev.Touch(side=side, writes=writes):
            if side == "host":
                return HOST_WRITE if writes else HOST_READ
            if side == "private":
                return PRIVATE_WRITE
            return DEVICE_WRITE | DEVICE_SET * (not event.is_update) if writes else DEVICE_READ
        case ev.Transfer(action=action):
            flags = MAP
            if event.is_unstructured:
                flags |= ENTER if action == "enter" else EXIT
            if event.copies and (flags != MAP or action == "update" or "always" in event.mapping.modifiers):
                flags |= COPY_IN if event.is_inward else COPY_OUT
            return flags | DELETE * (event.map_type == "delete")
        case ev.Lifetime(change=change):
            return HOST_WRITE | FREE if change == "free" else ALLOCATE | REBIND
        case ev.Point():
            return REBIND
    return ESCAPE if isinstance(event, ev.Escape) else 0


def flags_for(uses: Uses, paths: Iterable[Path]) -> int:
    """Of all that holds one of the paths or lies in one."""
    flags = 0
    for root, parts in paths:
        for other, found in uses[root].items() if root in uses else ():
            if not (parts and other) or (parts[0] == other[0] and parts[: len(other)] == other[: len(parts)]):
                flags |= found
        for wider in covering(root):
            flags |= uses[wider][()] if wider in uses else 0
    return flags


def is_redefined(uses: Uses, path: Path) -> bool:
    """Whether it may come to denote other storage, or none, and not merely get other values."""
    holders = (found for parts, found in uses.get(path.root, {}).items() if path.parts[: len(parts)] == parts)
    return any(flags & (REBIND | FREE) for flags in holders)


def task_flags(uses: Uses) -> int:
    return uses[TASKS.root][()] if TASKS.root in uses else 0


def aliases_closure(paths: Iterable[Path], links: frozenset[Link]) -> frozenset[Path]:
    """With every path that may denote the storage of one of them."""
    found = list(dict.fromkeys(paths))
    both_ways = [pair for link in links for pair in (link, link[::-1])]
    for path in found:
        for near, far in both_ways:
            suffix = path.below(near)
            if suffix is not None and _is_simple(far.parts + suffix) and far.then(suffix) not in found:
                found.append(far.then(suffix))
    return frozenset(found)


def _is_simple(parts: Parts) -> bool:
    """It does not go round a linked structure."""
    return len(parts) <= MOST_PARTS and len(set(parts)) == len(parts)


def outward(call: ev.Call, path: Path) -> Path | None:
    """The caller's path for one of the callee's."""
    if path.root.role == "static" or path.root.scope != scope_key(call.callee):
        return path
    bound = next((binding.outer for binding in call.bindings if binding.inner.root == path.root), None)
    return bound.then(path.parts) if bound and _is_simple(bound.parts + path.parts) else None


def _note(uses: Uses, path: Path, flags: int) -> None:
    known = uses.setdefault(path.root, {})
    known[path.parts] = followed_by(known.get(path.parts, 0), flags)


def _guards(event: ev.Branch | ev.Loop) -> Iterator[Path]:
    guards = (arm.guard for arm in event.arms) if isinstance(event, ev.Branch) else (event.guard,)
    return (path for guard in guards if isinstance(guard, tuple) for path in variables_of(guard))


def _flags_chosen_by(branch: ev.Branch) -> Iterator[Path]:
    writes = (event for arm in branch.arms for event in arm.body if type(event) is ev.Touch)
    return (write.path for write in writes if write.condition or isinstance(write.constant, bool))


def _inventory(events: ev.Events, footprint_of: Callable[[UnitId], Footprint]) -> Inventory:
    uses: Uses = {}
    calls: dict[tuple[Loc, UnitId], Uses] = {}
    links: set[Link] = set()
    sizes: set[str] = set()
    flags_set: set[Path] = set()
    stopping: set[UnitId] = set()
    assigned: dict[Path, set[Path]] = {}
    for event in ev.flattened(events):
        match event:
            case ev.Touch() | ev.Transfer():
                _note(uses, event.path, flags_of(event))
                sizes.update(
                    name for ends in event.view.box for end in ends if end and end.terms for name in end.names
                )
                if (
                    type(event) is ev.Touch
                    and isinstance(event.constant, bool)
                    and not event.access.subscripts
                ):
                    _note(uses, event.path, TESTED)
                    flags_set.add(event.path)
                for path in (
                    variables_of(event.condition) if type(event) is ev.Touch and event.condition else ()
                ):
                    _note(uses, path, TESTED)
                    assigned.setdefault(event.path, set()).add(path)
            case ev.Lifetime() | ev.Escape() | ev.Point():
                _note(uses, event.path, flags_of(event))
                if isinstance(event, ev.Point) and event.target:
                    links.add((event.path, event.target))
            case ev.Branch() | ev.Loop():
                for path in _guards(event):
                    _note(uses, path, TESTED)
                for flag in _flags_chosen_by(event) if type(event) is ev.Branch else ():
                    assigned.setdefault(flag, set()).update(_guards(event))
            case ev.Wait() | ev.Task() if isinstance(event, ev.Wait) or event.depends or event.nowait:
                _note(uses, TASKS, NOWAIT if isinstance(event, ev.Task) and event.nowait else WAIT)
            case ev.Call():
                inner = footprint_of(event.callee)
                made = calls.setdefault((event.loc, event.callee), {})
                stopping.update([event.callee] * inner.always_stops)
                for dummy, condition in event.conditions:
                    for path in variables_of(condition) if flags_for(inner.uses, (dummy,)) & TESTED else ():
                        _note(made, path, TESTED)
                        _note(uses, path, TESTED)
                for root, components in inner.uses.items():
                    for parts, flags in components.items():
                        if outer := outward(event, Path(root, parts)):
                            _note(made, outer, flags)
                            _note(uses, outer, flags)
                for pointer, target in ([outward(event, path) for path in link] for link in inner.links):
                    links.update([(pointer, target)] if pointer and target else ())
    whole = Footprint(uses, frozenset(links), frozenset(sizes), _always_stops(events, stopping))
    return Inventory(whole, calls, frozenset(flags_set), frozenset(stopping), assigned)


def _always_stops(events: ev.Events, stopping: set[UnitId]) -> bool:
    """As a routine that reports a fatal error does."""
    last = events[-2] if len(events) > 1 else None
    stops = (type(last) is ev.Jump and last.kind == "stop") or (
        type(last) is ev.Call and last.callee in stopping
    )
    jumps = (event for event in ev.flattened(events[:-1]) if type(event) is ev.Jump)
    return stops and all(jump.kind == "stop" for jump in jumps)


def _exported(unit: UnitId, whole: Footprint) -> Footprint:
    """Without the local variables. What two outer paths share through a local pointer links them."""
    scope = scope_key(unit)
    ends = {path for link in whole.links for path in link if path.root.outlives(scope)}
    links = frozenset(
        (path, other)
        for path in ends
        for other in aliases_closure((path,), whole.links)
        if other != path and other.root.outlives(scope)
    )
    uses = {root: dict(components) for root, components in whole.uses.items() if root.outlives(scope)}
    inner = (Path(root, parts) for root, components in whole.uses.items() for parts in components)
    for path in inner if whole.links else ():
        flags = whole.uses[path.root][path.parts] & OF_DATA
        for other in aliases_closure((path,), whole.links) if not path.root.outlives(scope) else ():
            if other.root.outlives(scope):
                _note(uses, other, flags & ~REBIND)
    for path in ends:
        _note(uses, path, HOST_READ)  # So that a call which only points to it concerns it.
    return whole._replace(uses=uses, links=links)


_NOTHING = Footprint({}, frozenset(), frozenset())


@cyclic_query(lambda _: _NOTHING)
def footprint(db: Database, unit: UnitId) -> Footprint:
    if is_recursive(db, unit):
        return _component_footprints(db, component(db, unit)[0])[unit]
    return _exported(unit, inventory(db, unit).footprint)


@query
def inventory(db: Database, unit: UnitId) -> Inventory:
    return _inventory(procedure_events(db, unit), lambda callee: footprint(db, callee))


@query
def _component_footprints(db: Database, first: UnitId) -> dict[UnitId, Footprint]:
    found = dict.fromkeys(component(db, first), _NOTHING)
    has_grown = True
    while has_grown:
        has_grown = False
        for member in reversed(found):
            whole = _inventory(
                procedure_events(db, member), lambda callee: found.get(callee) or footprint(db, callee)
            )
            old, new = found[member], _exported(member, whole.footprint)
            for root, components in old.uses.items():
                for parts, flags in components.items():
                    new.uses.setdefault(root, {})[parts] = flags | new.uses.get(root, {}).get(parts, 0)
            has_grown |= new != old
            found[member] = new
    return found
