"""Data that the modifier `present` requires to be on the device, and that nothing has mapped.

The runtime stops the program. This is found where all the callers are in sight, or the data is local.

```fortran
program example
  real :: a(10)
  !$omp target map(present, alloc: a)  ! expect: not-present
  a = 1
  !$omp end target
end program
```

Map the data earlier, with `target data` or `target enter data`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    finding,
    mistakes,
    outside_general_routines,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "not-present"):
        anchor = outside_general_routines(db, mistake.site, even_with_kernels=True)
        message = (
            f"`{anchor.name}` must be present on the device here, but it is not mapped, so the program "
            "stops; map it first, with `target data` or `target enter data`"
        )
        yield finding(db, mistake, anchor, message)
