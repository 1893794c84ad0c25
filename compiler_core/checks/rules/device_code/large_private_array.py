"""An array of a kilobyte or more of which every thread has its own copy.

A thread has about a kilobyte of registers in all, so such an array lies in the device's main memory.
A GPU runs some 200,000 threads at once, and their copies together overflow its caches.

```fortran
subroutine example(a, n)
  integer :: n, j
  real :: a(n, 500), column(500)
  !$omp target teams distribute parallel do private(column)  ! expect: large-private-array
  do j = 1, n
    column = a(j, :)
    a(j, :) = column(500:1:-1)
  end do
end subroutine
```

Keep only the few elements that are needed at once, in scalars. Or make the array private to a team, and share
its elements out among the team's threads.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel
from compiler_core.checks.structure import declaration_of
from compiler_core.flow.access.procedure import accesses_of, passed_by
from compiler_core.flow.access.tree import Access, Context, Visit, is_within, regions
from compiler_core.flow.parallel.privacy import copies, levels
from compiler_core.flow.parallel.reach import Reached
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.layout import variable_layout
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable

_LARGE = 1024
"""Bytes. A thread has at most 255 registers of four."""


def _made_for_each_thread(db: Database, reached: Reached, access: Access, context: Context) -> Loc | None:
    """The clause's item or the declaration that makes the copies. A team's copy may fit in team memory."""
    variable, around = access.place.root, list(levels(context))
    if copy := next(copies(variable, around), None):
        if copy.operator or not any(level.name == "parallel" for level in around[: copy.at + 1]):
            return None
        region = around[copy.at].region
        inner = (nested.directive.leaves for nested, _ in regions(region.condensed))
        if region.directive.leaves[-1] == "loop" and ("loop",) in inner:
            return None  # Other compilers give the outer loop to the teams, and the inner one to threads.
        items = (item.loc for _, item in region.items if item.place.root == variable)
        return next(items, access.loc)
    is_local = variable.owner.unit == reached.unit and "dummy" not in variable.attributes
    if not (reached.is_whole and reached.is_parallel and is_local) or variable.is_static or variable.initial:
        return None
    if is_within(context, "parallel"):  # Its threads share it.
        return None
    return (
        variable.owner.construct is None and declaration_of(db, reached.unit, variable.name)
    ) or access.loc


@per_kernel
def _large_arrays(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    sizes: dict[Variable, int] = {}
    found: dict[Variable, Loc] = {}
    examined: set[tuple[Variable, int]] = set()
    for step, _, context in visits:
        for access in (*accesses_of(step), *passed_by(step)):
            variable = access.place.root
            if not variable.dims or variable.form != "explicit" or variable in found:
                continue
            if variable not in sizes:
                layout = variable_layout(variable, unit_typer(db, reached.unit).record_of)
                sizes[variable] = layout.size if layout else 0
            if sizes[variable] >= _LARGE and (variable, id(context)) not in examined:
                examined.add((variable, id(context)))
                if where := _made_for_each_thread(db, reached, access, context):
                    found[variable] = where
    if found:
        largest, *others = sorted(found, key=lambda variable: -sizes[variable])
        message = (
            f"each thread has its own `{largest.name}`, of {sizes[largest]:,} bytes, which is too large for "
            "registers; keep fewer elements at once, or give each team one copy for its threads to share"
        )
        notes = ((found[other], f"and `{other.name}`, of {sizes[other]:,} bytes") for other in others)
        yield Finding(found[largest], message, tuple(notes))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _large_arrays)
