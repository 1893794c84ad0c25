"""The procedures that run on the device, and the calls by which they get there.

One breadth-first search for each file follows the calls that its device code makes: first from the procedures
with kernels, then from the `declare target` procedures that those do not reach. In a host procedure only the
kernels count; of what they call, every statement does.

Each procedure gets one route, from the first start that reaches it, and a route keeps only a few of its
calls. So a chain of calls costs its length, though every link of it may be a start. The search holds no
positions, so an edit repeats it only if it changes who calls whom.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import callee_of
from compiler_core.flow.access.effects import procedure_effects
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Context, Invocation, Visit
from compiler_core.flow.parallel.kernels import is_declared_for_device, target_regions
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, listed, query
from compiler_core.records import NamedTuple

T = TypeVar("T")


_Key = tuple[UnitId, bool]
"""A procedure, and whether all of it runs on the device, or only its kernels."""
_MOST_CALLS = 8


class Reached(NamedTuple):
    """A procedure with device code."""

    unit: UnitId
    is_whole: bool
    """All of it runs on the device, and not just its kernels."""
    is_parallel: bool = True
    """Several threads may run it at once."""
    is_from_kernel: bool = False
    """A kernel calls it, directly or not."""


class Call(NamedTuple):
    caller: _Key
    callee: UnitId


class Route(NamedTuple):
    reached: Reached
    calls: tuple[Call, ...] = ()
    """The first, and the last few."""
    leaving: Call | None = None
    """The call that leaves the file where the route starts, if it ends in another."""


def _device_callee(db: Database, unit: UnitId, call: Invocation) -> UnitId | None:
    """A call that is dispatched at run time is a finding of its own, and is not followed."""
    return None if call.is_indirect else callee_of(db, unit, call.procedure)


def _device_visits(condensed: tree.CondensedBody, whole: bool) -> list[Visit]:
    return tree.on_device(tree.visits(condensed), whole)


@query
def _device_parts(db: Database, key: _Key) -> dict[int, list[Visit]]:
    unit, whole = key
    if whole:
        return {0: _device_visits(unit_flow(db, unit).condensed, whole)}
    return {
        region.index: db.kept(region.index, _device_visits, (region,), whole)
        for region in target_regions(db, unit)
    }


def on_device(
    db: Database, reached: Reached, find: Callable[[Database, Reached, list[Visit]], Iterable[T]]
) -> Iterator[T]:
    """What `find` gives for the procedure's statements that run on the device, a kernel at a time."""
    for index, visits in _device_parts(db, (reached.unit, reached.is_whole)).items():
        yield from db.kept((find, reached, index), listed, find, db, reached, visits)


def _calls(_db: Database, _reached: Reached, visits: list[Visit]) -> list[tuple[Invocation, Context]]:
    return [
        (event, visit.context) for visit in visits for event in visit.events if isinstance(event, Invocation)
    ]


@query
def _device_calls(db: Database, key: _Key) -> tuple[tuple[Invocation, Context], ...]:
    return tuple(on_device(db, Reached(*key), _calls))


def device_calls(db: Database, reached: Reached) -> Iterator[tuple[Invocation, UnitId | None, Context]]:
    for call, context in _device_calls(db, (reached.unit, reached.is_whole)):
        yield call, _device_callee(db, reached.unit, call), context


@query
def _callees(db: Database, key: _Key) -> dict[UnitId, bool]:
    """Each with whether a construct here makes several threads call it."""
    found: dict[UnitId, bool] = {}
    for _, callee, context in device_calls(db, Reached(*key)):
        if callee and device_type(db, callee) != "host":
            found[callee] = found.get(callee, False) or tree.is_within(context, "teams", "parallel")
    return found


def call_loc(db: Database, call: Call) -> Loc:
    calls = device_calls(db, Reached(*call.caller))
    return next(invocation.loc for invocation, callee, _ in calls if callee == call.callee)


@query
def own_device_code(db: Database, unit: UnitId) -> Reached | None:
    """What of a procedure runs on the device because of its own directives."""
    if is_declared_for_device(db, unit):
        return Reached(unit, True)
    return Reached(unit, False, is_parallel=False) if has_kernels(db, unit) else None


@query
def has_kernels(db: Database, unit: UnitId) -> bool:
    return any(construct.is_kernel for construct in device_constructs(db, unit))


@query
def _offloads(db: Database, unit: UnitId) -> bool:
    summary = procedure_effects(db, unit)
    return summary is None or summary.offloads


def _followed(db: Database, path: Path, key: _Key) -> Iterator[tuple[UnitId, bool]]:
    """A `declare target` procedure of another file is searched there, unless a caller can make it wrong."""
    for callee, is_parallel in _callees(db, key).items():
        if callee.path == path or not is_declared_for_device(db, callee) or _offloads(db, callee):
            yield callee, is_parallel


def _starts(db: Database, path: Path) -> list[list[_Key]]:
    """In groups, so that what one group reaches starts no route of its own."""
    roots = [root[:2] for unit in file_units(db, path) if (root := own_device_code(db, unit))]
    called = {callee for key in roots for callee in _callees(db, key)}
    return [
        [key for key in roots if not key[1]],
        [key for key in roots if has_kernels(db, key[0])],
        [key for key in roots if key[0] not in called],
        *([key] for key in roots),
    ]


def _extended(route: Route, callee: UnitId, path: Path) -> Route:
    call = Call(route.reached[:2], callee)
    calls = (*route.calls[:1], *route.calls[1:][2 - _MOST_CALLS :], call)
    return Route(Reached(callee, True), calls, None if callee.path == path else route.leaving or call)


@query
def _routes(db: Database, path: Path) -> dict[UnitId, list[Route]]:
    """By the procedure where each starts."""
    found: dict[_Key, tuple[UnitId, Route]] = {}
    called: set[UnitId] = set()
    for starts in _starts(db, path):
        pending = [key for key in starts if key not in found]
        found |= {key: (key[0], Route(Reached(*key))) for key in pending}
        for key in pending:
            start, route = found[key]
            for callee, _ in _followed(db, path, key):
                called |= {callee} if has_kernels(db, start) else set()
                if (callee, True) not in found:
                    found[callee, True] = start, _extended(route, callee, path)
                    pending.append((callee, True))
    parallel = _run_in_parallel(db, path, list(found))
    routes: dict[UnitId, list[Route]] = {}
    for key, (start, route) in found.items():
        reached = Reached(*key, key in parallel, key[1] and key[0] in called)
        routes.setdefault(start, []).append(route._replace(reached=reached))
    return routes


def _run_in_parallel(db: Database, path: Path, keys: list[_Key]) -> set[_Key]:
    """Anyone may call a `declare target` procedure, so that counts too."""
    pending = [key for key in keys if is_declared_for_device(db, key[0])]
    pending += (
        (callee, True) for key in keys for callee, is_parallel in _followed(db, path, key) if is_parallel
    )
    found: set[_Key] = set()
    for key in pending:
        if key not in found:
            found.add(key)
            pending += ((callee, True) for callee, _ in _followed(db, path, key))
    return found


@query
def routes_from(db: Database, unit: UnitId) -> tuple[Route, ...]:
    """To the device code whose findings this procedure reports. No two of a file report the same."""
    own = own_device_code(db, unit)
    if own and not own.is_whole and not _callees(db, own[:2]):
        return (Route(own),)  # Kernels that call nothing need not depend on the rest of the file.
    return tuple(_routes(db, unit.path).get(unit, ())) if own else ()


@query
def compiled_for_device(db: Database, path: Path) -> frozenset[UnitId]:
    """What the file's own directives give a device version, explicitly or not (OpenMP 5.2, section 7.8)."""
    pending = [root[:2] for unit in file_units(db, path) if (root := own_device_code(db, unit))]
    found = {unit for unit, is_whole in pending if is_whole}
    for key in pending:
        added = [callee for callee in _callees(db, key) if callee.path == path and callee not in found]
        found.update(added)
        pending += ((callee, True) for callee in added)
    return frozenset(found)
