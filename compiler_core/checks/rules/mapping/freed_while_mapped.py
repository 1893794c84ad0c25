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
from compiler_core.checks.rules.mapping.wording import (
    finding,
    mistakes,
    outside_general_routines,
    spelt_item,
    transfer_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "freed-while-mapped"):
        anchor, is_entered = (
            outside_general_routines(db, mistake.site),
            transfer_at(mistake.mapped).is_unstructured,
        )
        advice = "unmap it first with `target exit data`" if is_entered else "do this after the region ends"
        message = (
            f"`{anchor.name}` is deallocated while it is mapped, which leaves its device copy tied to freed "
            f"memory; {advice}"
        )
        item = (
            spelt_item(db, mistake, mistake.site) if is_entered and anchor.is_beside(mistake.site) else None
        )
        remedy = add_directive(anchor.loc, f"target exit data map(delete: `{item}`)", False) if item else None
        yield finding(db, mistake, anchor, message, remedy=remedy)
