"""A target construct or data directive in a target region or in what it calls, without `device(ancestor: 1)`.

OpenMP leaves its behaviour unspecified: a device cannot launch a kernel or map data.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target
  !$omp target  ! expect: nested-target
  a = 0
  !$omp end target
  !$omp end target
end subroutine
```

Remove the inner directive, or move it out of the region.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_procedure
from compiler_core.flow.parallel.reach import Reached
from compiler_core.openmp.regions import DeviceConstruct, ancestor_clause, device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _message(construct: DeviceConstruct, where: str) -> str:
    what = "launch a kernel" if construct.is_region else "map or move data"
    return (
        f"`{construct.directive.name}` {where} a target region, and a device cannot {what}, "
        "so its behaviour is unspecified; remove it, or move it out of the region"
    )


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for construct in device_constructs(db, unit):
        outer = construct.enclosing
        if outer and not ancestor_clause(outer.directive) and not ancestor_clause(construct.directive):
            message = _message(construct, "is inside")
            yield Finding(construct.name_loc, message, ((outer.name_loc, "the enclosing target region"),))
    if any(construct.is_kernel for construct in device_constructs(db, unit)):
        yield from in_reached_code(db, unit, _in_callees, always_follow=True)


@per_procedure
def _in_callees(db: Database, reached: Reached) -> Iterator[Finding]:
    for construct in device_constructs(db, reached.unit) if reached.is_from_kernel else ():
        if not (
            construct.enclosing or ancestor_clause(construct.directive) or construct.directive.clause("if")
        ):
            yield Finding(construct.name_loc, _message(construct, "is reached from"))
