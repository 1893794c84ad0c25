"""A read on the device of data that the host has changed since it was copied there.

A `declare target` variable is on the device from the start, so it too needs an update after each change.

```fortran
subroutine example(a, b)
  real :: a(10), b(10)
  !$omp target data map(to: a) map(from: b)
  a(1) = 0
  !$omp target
  b = 2*a  ! expect: stale-device-read
  !$omp end target
  !$omp end target data
end subroutine
```

Put `!$omp target update to(a)` between the change and the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import ONLY_A_PART, faults, spelt_item, told
from compiler_core.flow.mapping.events import Touch
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "stale-device-read"):
        read = fault.event
        assert isinstance(read, Touch) and read.kernel
        message = (
            f"`{fault.place}` was changed on the host, so the device's copy, which is read here, is "
            "out of date; "
            f"put `target update to({fault.place})` before the kernel"
        ) + ONLY_A_PART * fault.is_mixed
        item = spelt_item(db, fault, read)
        remedy = (
            add_directive(read.kernel[0], f"target update to(`{item}`)", not fault.is_mixed) if item else None
        )
        yield told(db, fault, read, message, remedy=remedy)
