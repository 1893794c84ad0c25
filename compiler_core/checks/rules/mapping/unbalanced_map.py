"""A local variable that is still mapped when its procedure returns.

The device's memory leaks, and whatever next takes the variable's address appears to be present already.

```fortran
subroutine example()
  real :: work(100)
  !$omp target enter data map(alloc: work)  ! expect: unbalanced-map
end subroutine
```

Put `!$omp target exit data map(release: work)` on every way out, or use a `target data` region.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "unbalanced-map"):
        assert fault.where
        message = (
            f"`{fault.place}` is still mapped when `{unit.name}` returns and it ceases to exist, so the next "
            "variable at its address will find this copy; add `target exit data`"
        )
        tree, remedy = unit_tree(db, unit), None
        is_last = fault.where.index == tree.last and not contained(db, unit) and tree.end_label is None
        if is_last and not fault.event.via and fault.place.root.owner.construct is None:
            remedy = add_directive(
                fault.where, f"target exit data map(release: `{spelling(db, fault.event.loc)}`)"
            )
        yield told(
            db, fault, fault.event, message, ((fault.where, "the procedure returns here"),), remedy=remedy
        )
