"""A `private` variable that device code reads before setting it.

A private copy starts without a value, whatever the variable held before the construct.

```fortran
subroutine example(a, factor)
  real :: a(10), factor
  integer :: i
  !$omp target teams distribute parallel do private(factor)
  do i = 1, 10
    a(i) = a(i)*factor  ! expect: uninitialized-private
  end do
end subroutine
```

Use `firstprivate` for a value that comes from outside, or set the variable on every path.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding, through
from compiler_core.checks.remedies import move_item
from compiler_core.flow.definedness import unset_reads
from compiler_core.flow.effects import trail
from compiler_core.flow.kernels import DeviceCode, in_device_code
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    for region, _ in code.regions:
        starting = {each.place.root.name for clause, each in region.items if clause.name == "firstprivate"}
        listed = {
            each.place.root.name: (clause, each)
            for clause, each in region.items
            if clause.name in ("private", "lastprivate")
            and each.place.root.name not in starting
            and each.place.root.type.category not in ("derived", "unknown")
        }
        for read, partly in unset_reads(db, unit, region, listed) if listed else ():
            name = read.place.root.name
            clause, item = listed[name]
            inside = (s.access for s in code.sites if any(each is region for each in s.context))
            is_input = not any(each.place.root.name == name and each.mode != "read" for each in inside)
            advice = (
                "use `firstprivate`" if is_input else "set it on every path" if partly else "set it first"
            )
            message = f"`{name}` is private, so it {'may have' if partly else 'has'} no value here; {advice}"
            notes = [(item.loc, "it is made private here")]
            notes += [(partly.where, "it is set here, but only sometimes")] if partly else []
            is_offered = (
                is_input and clause.name == "private" and region.directive.leaves[-1] not in ("loop", "simd")
            )
            remedy = move_item(db, item.loc, clause, "firstprivate(") if is_offered else None
            yield through(trail(db, read), message, tuple(notes), remedy, name)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
