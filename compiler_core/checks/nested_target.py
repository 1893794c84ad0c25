"""A target construct or data directive inside a target region, without `device(ancestor: 1)`.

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
from compiler_core.openmp.regions import ancestor_clause, device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for construct in device_constructs(db, unit):
        outer = construct.enclosing
        if outer and not ancestor_clause(outer.directive) and not ancestor_clause(construct.directive):
            what = "launch a kernel" if construct.is_region else "map or move data"
            message = (
                f"`{construct.directive.name}` is inside a target region, and a device cannot {what}, "
                "so its behaviour is unspecified; remove it, or move it out of the region"
            )
            yield Finding(construct.name_loc, message, ((outer.name_loc, "the enclosing target region"),))
