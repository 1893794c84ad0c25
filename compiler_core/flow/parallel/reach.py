"""The procedures that run on the device, and the calls by which they get there.

A breadth-first search from a procedure's kernels follows the calls that device code makes. In the procedure
itself only the kernels count; of what they call, every statement does.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import callee_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Context, Invocation, Visit
from compiler_core.flow.parallel.kernels import device_code, is_declared_for_device, target_regions
from compiler_core.openmp.declared import device_type
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, listed, query

T = TypeVar("T")


class Reached(NamedTuple):
    """A procedure with device code, and how that code is reached."""

    unit: UnitId
    callers: tuple[UnitId, ...] = ()
    """From the procedure that is being checked inwards."""
    is_parallel: bool = True
    """Several threads may run it at once."""


def _device_callee(db: Database, unit: UnitId, call: Invocation) -> UnitId | None:
    """A call that is dispatched at run time is a finding of its own, and is not followed."""
    return None if call.is_indirect else callee_of(db, unit, call.procedure)


def is_whole(db: Database, reached: Reached) -> bool:
    """Whether all of the procedure runs on the device, and not just its kernels."""
    return bool(reached.callers) or is_declared_for_device(db, reached.unit)


def _device_visits(condensed: tree.CondensedBody, whole: bool) -> list[Visit]:
    return tree.on_device(tree.visits(condensed), whole)


@query
def _device_parts(db: Database, key: tuple[UnitId, bool]) -> dict[int, list[Visit]]:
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
    for index, visits in _device_parts(db, (reached.unit, is_whole(db, reached))).items():
        yield from db.kept((find, reached, index), listed, find, db, reached, visits)


def _calls(_db: Database, _reached: Reached, visits: list[Visit]) -> list[tuple[Invocation, Context]]:
    return [
        (event, visit.context) for visit in visits for event in visit.events if isinstance(event, Invocation)
    ]


@query
def _device_calls(db: Database, reached: Reached) -> tuple[tuple[Invocation, Context], ...]:
    return tuple(on_device(db, reached, _calls))


def device_calls(db: Database, reached: Reached) -> Iterator[tuple[Invocation, UnitId | None, Context]]:
    unit = reached.unit
    for call, context in _device_calls(db, Reached(unit, (unit,) * bool(reached.callers))):
        yield call, _device_callee(db, unit, call), context


@query
def _callees(db: Database, key: tuple[UnitId, bool]) -> dict[UnitId, bool]:
    """Each with whether a construct here makes several threads call it."""
    found: dict[UnitId, bool] = {}
    for _, callee, context in device_calls(db, Reached(key[0], (key[0],) * key[1])):
        if callee and device_type(db, callee) != "host":
            found[callee] = found.get(callee, False) or tree.is_within(context, "teams", "parallel")
    return found


@query
def reached_from(db: Database, unit: UnitId) -> tuple[Reached, ...]:
    """The procedure itself if it has device code, then all that this code calls, each by a shortest way."""
    is_declared = is_declared_for_device(db, unit)
    if not is_declared and not device_code(db, unit):
        return ()
    found = [Reached(unit, (), is_declared)]
    seen = {unit}
    for reached in found:
        for callee, is_parallel in _callees(db, (reached.unit, bool(reached.callers))).items():
            if callee not in seen:
                seen.add(callee)
                found.append(
                    Reached(callee, (*reached.callers, reached.unit), reached.is_parallel or is_parallel)
                )
    return tuple(found)


@query
def compiled_for_device(db: Database, path: Path) -> frozenset[UnitId]:
    """What the file's own directives give a device version, explicitly or not (OpenMP 5.2, section 7.8)."""
    all_reached = (reached for unit in file_units(db, path) for reached in reached_from(db, unit))
    return frozenset(
        reached.unit
        for reached in all_reached
        if (reached.callers or is_declared_for_device(db, reached.unit))
        and all(u.path == path for u in (*reached.callers, reached.unit))
    )


def call_chain(db: Database, reached: Reached) -> list[Loc]:
    units = (*reached.callers, reached.unit)
    return [
        next(call.loc for call, found, _ in device_calls(db, Reached(caller, units[:at])) if found == callee)
        for at, (caller, callee) in enumerate(itertools.pairwise(units))
    ]
