"""Data that is deallocated or reallocated while it is mapped.

The device's copy stays behind, tied to an address that the host will reuse. A later map then fails, or
silently finds the old data.

```fortran
subroutine example(w)
  real, allocatable :: w(:)
  !$omp target enter data map(to: w)
  deallocate(w)  ! expect: freed-while-mapped
end subroutine
```

Put `!$omp target exit data map(delete: w)` before the deallocation, and map the new array afterwards.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, spelt_item, told
from compiler_core.flow.mapping.events import Touch
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "freed-while-mapped"):
        free = fault.event
        assert isinstance(free, Touch) and fault.mapped
        is_entered = fault.mapped.directive.name == "target enter data"
        advice = "unmap it first with `target exit data`" if is_entered else "do this after the region ends"
        message = (
            f"`{fault.place}` is deallocated while it is mapped, which leaves its device copy tied to freed "
            f"memory; {advice}"
        )
        item = spelt_item(db, fault, free) if is_entered else None
        remedy = add_directive(free.loc, f"target exit data map(delete: `{item}`)", False) if item else None
        yield told(db, fault, free, message, remedy=remedy)
