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

from compiler_core.checks.findings import Finding, local_name
from compiler_core.checks.rules.races.reductions import only_accumulated, reduction_remedy
from compiler_core.checks.rules.races.wording import at_kernel
from compiler_core.flow.access.tree import Access, Region
from compiler_core.flow.parallel.definedness import unset_reads
from compiler_core.flow.parallel.kernels import DeviceCode, in_device_code
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Remedy, move_item
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Clause


def _advice(
    db: Database, code: DeviceCode, region: Region, clause: Clause, item: Access
) -> tuple[str, Remedy | None] | None:
    """For a variable that is only read, or only accumulated into."""
    if site := only_accumulated(code, region, item.place.root):
        operator = site.access.operator
        remedy = reduction_remedy(db, site, operator, is_safe=False, copier=region)
        return f"use `reduction({operator}: {local_name(db, item)})` instead", remedy
    inside = (site.access for site in code.sites if region in site.context)
    if any(access.place.root == item.place.root and access.mode != "read" for access in inside):
        return None
    if CLAUSES["firstprivate"].leaves.isdisjoint(region.directive.leaves):
        return f"take it out of `{clause.name}`", None
    is_offered = clause.name == "private" and region.directive.leaves[-1] not in ("loop", "simd")
    return "use `firstprivate`", move_item(db, item.loc, clause, "firstprivate(") if is_offered else None


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    for region, _ in code.regions:
        starting = {item.place.root for clause, item in region.items if clause.name == "firstprivate"}
        listed = {
            item.place.root: (clause, item)
            for clause, item in region.items
            if clause.name in ("private", "lastprivate")
            and item.place.root not in starting
            and item.place.root.type.category not in ("derived", "unknown")
        }
        for read, partly in unset_reads(db, unit, region, listed) if listed else ():
            clause, item = listed[read.place.root]
            name, otherwise = local_name(db, item), "set it on every path" if partly else "set it first"
            advice, remedy = _advice(db, code, region, clause, item) or (otherwise, None)
            message = f"`{name}` is private, so it {'may have' if partly else 'has'} no value here; {advice}"
            notes = [(item.loc, "it is made private here")]
            notes += [(partly.where, "it is set here, but only sometimes")] if partly else []
            yield at_kernel(db, read, message, tuple(notes), remedy)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
