"""`allocate`, an automatic array or a hidden temporary in device code.

`allocate` takes memory from the device's heap, which is small and slow. An automatic array lies on each
thread's stack, which is small too. Some compilers can build neither.

Compilers also allocate a temporary for an array constructor that is not constant, for an array expression
that is an argument, for a section with gaps that is passed as contiguous storage, as `q(i, :)` to `line(n)`,
and for an assignment whose sides overlap.

```fortran
subroutine example(m)
  !$omp declare target
  integer :: m
  real :: work(m)  ! expect: device-allocation
  work = 0
end subroutine
```

Give the array a constant size, or pass in a slice of an array that the host allocates. In place of a
temporary, assign elements one by one, or pass the whole array with the subscripts.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel, per_procedure
from compiler_core.checks.rules.device_code.temporaries import temporaries
from compiler_core.checks.structure import declaration_of
from compiler_core.flow.access.procedure import accesses_of, passed_by
from compiler_core.flow.access.tree import Access, Context, Region, Visit
from compiler_core.flow.parallel.reach import Reached, on_device
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Var, constant_shape, walk
from compiler_core.syntax.statements import Allocate, Assignment

_HEAP, _STACK = "the device's small, slow heap", "its own small stack"
_ADVICE = "give it a constant size, or pass in storage"


def _is_automatic(variable: Variable) -> bool:
    limits = (limit for bounds in variable.dims for limit in (bounds.lower, bounds.upper) if limit)
    is_local = variable.form == "explicit" and "dummy" not in variable.attributes
    return (
        is_local
        and constant_shape(variable) is None
        and any(isinstance(p, Var) for limit in limits for p in walk(limit))
    )


@per_kernel
def _allocations(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    whole = reached.is_whole
    seen: set[Variable] = set()
    for step, _, context in visits:
        for access in (*accesses_of(step), *passed_by(step)):
            root, block = access.place.root, access.place.root.owner.construct
            if not (root.dims or access.mode == "allocate"):
                continue
            is_own = root.owner.unit == reached.unit and (whole or bool(block and block > _start(context)))
            if access.mode == "allocate" and isinstance(step.stmt, Allocate):
                seen.add(root)
                yield Finding(access.loc, f"each thread allocates `{access.place}` from {_HEAP}; {_ADVICE}")
            elif is_own and root not in seen and (_is_automatic(root) or _is_allocated_by(access, step.stmt)):
                seen.add(root)
                where = (
                    declaration_of(db, reached.unit, root.name)
                    if block is None and _is_automatic(root)
                    else None
                )
                yield Finding(
                    where or access.loc,
                    f"the size of `{root.name}` is not constant, so each thread takes it from "
                    f"{_STACK if _is_automatic(root) else _HEAP}; {_ADVICE}",
                )


def _start(context: Context) -> int:
    return next((frame.loc.index for frame in context if isinstance(frame, Region)), 0)


def _is_allocated_by(access: Access, statement: object) -> bool:
    attributes = access.place.root.attributes
    is_local = "allocatable" in attributes and "dummy" not in attributes
    return is_local and isinstance(statement, Assignment) and access.mode == "write" and access.is_whole


def _indices(_db: Database, _reached: Reached, visits: list[Visit]) -> Iterator[int]:
    return (visit.step.index for visit in visits)


@per_procedure
def _hidden(db: Database, reached: Reached) -> Iterator[Finding]:
    found = temporaries(db, reached.unit)
    indices = set(on_device(db, reached, _indices)) if found else ()
    for index, start, end, why, advice in found:
        if index in indices:
            yield Finding(
                Loc(reached.unit, index, start, end),
                f"{why}, which each thread may take from {_HEAP}; {advice}",
            )


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    yield from in_reached_code(db, unit, _allocations)
    yield from in_reached_code(db, unit, _hidden)
