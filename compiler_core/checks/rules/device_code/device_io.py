"""An input or output statement in device code.

Many offload compilers cannot link it, or support only a simple `print`. Each kernel is reported once,
together with what it calls. A `declare target` procedure has a finding of its own if no device code in its
file calls it.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target
  print *, a(1)  ! expect: device-io
  !$omp end target
end subroutine
```

Store the values in an array, and print them on the host.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding, through
from compiler_core.flow.access.calls import callee_of
from compiler_core.flow.access.tree import Invocation, Visit
from compiler_core.flow.parallel.kernels import is_declared_for_device
from compiler_core.flow.parallel.reach import Reached, device_calls, on_device, reached_from
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.query import Database, query
from compiler_core.syntax.statements import Io

_MOST_NOTED = 4


def _in_visits(_db: Database, _reached: Reached, visits: list[Visit]) -> list[tuple[Loc, str]]:
    return [(step.loc, step.stmt.keyword) for step, _, _ in visits if isinstance(step.stmt, Io)]


@query
def _in_procedure(db: Database, unit: UnitId) -> tuple[tuple[Loc, str], ...]:
    return tuple(on_device(db, Reached(unit, (unit,)), _in_visits))


@query
def _callees_with_io(db: Database, unit: UnitId) -> frozenset[UnitId]:
    """A `declare target` procedure in another file reports its own."""
    return frozenset(
        callee
        for callee, callers, _ in reached_from(db, unit)
        if callers
        and (callee.path == unit.path or not is_declared_for_device(db, callee))
        and _in_procedure(db, callee)
    )


def _in_callees(db: Database, unit: UnitId, visits: list[Visit]) -> Iterator[tuple[list[Loc], str]]:
    """Each statement after the calls that lead to it."""
    wanted, seen = _callees_with_io(db, unit), {unit}
    calls = (event for visit in (visits if wanted else ()) for event in visit.events)
    ways = [
        ([call.loc], callee_of(db, unit, call.procedure))
        for call in calls
        if isinstance(call, Invocation) and not call.is_indirect
    ]
    for way, callee in ways:
        if callee and callee not in seen:
            seen.add(callee)
            if callee in wanted:
                yield from (([*way, loc], keyword) for loc, keyword in _in_procedure(db, callee))
            ways += (
                ([*way, call.loc], inner) for call, inner, _ in device_calls(db, Reached(callee, (unit,)))
            )


def _in_kernel(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    found = [([loc], keyword) for loc, keyword in _in_visits(db, reached, visits)]
    found += _in_callees(db, reached.unit, visits)
    if found:
        (first, keyword), *others = found
        more = f", as {len(others)} more such {'statements do' if others[1:] else 'statement does'}" * bool(
            others
        )
        message = (
            f"`{keyword}` runs on the device here{more}, which many compilers cannot build; do it on the host"
        )
        yield through(first, message, tuple((way[-1], "and here") for way, _ in others[:_MOST_NOTED]))


def _is_left_to_a_caller(db: Database, unit: UnitId) -> bool:
    """Of procedures that only call each other, none is."""
    below = {reached.unit for reached in reached_from(db, unit)}
    others = (other for other in file_units(db, unit.path) if other not in below)
    return any(reached.unit == unit for other in others for reached in reached_from(db, other))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    found = list(on_device(db, Reached(unit), _in_kernel)) if reached_from(db, unit) else []
    if found and not (is_declared_for_device(db, unit) and _is_left_to_a_caller(db, unit)):
        yield from found
