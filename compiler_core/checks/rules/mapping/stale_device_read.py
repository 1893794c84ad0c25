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
from compiler_core.checks.rules.mapping.wording import (
    ONLY_A_PART,
    at,
    finding,
    mistakes,
    outside_general_routines,
    spelt_item,
    touch_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "stale-device-read"):
        assert mistake.gap
        read, write = at(db, mistake.site), outside_general_routines(db, mistake.gap.cause)
        kernel, caveat = touch_at(mistake.site).construct, ONLY_A_PART * mistake.is_mixed
        if kernel is None or not write.is_beside(mistake.site):
            message = (
                f"`{write.name}` is changed here on the host, but a kernel then reads the device's old copy; "
                f"put `target update to({write.name})` after the change"
            )
            yield finding(db, mistake, write, message + caveat, cause=mistake.site)
            continue
        message = (
            f"`{read.name}` was changed on the host, so the device's copy, which is read here, is out of "
            f"date; put `target update to({read.name})` before the kernel"
        )
        # Another caller of the kernel may have newer values on the device.
        is_safe = not mistake.is_mixed and mistake.gap.cause.loc.unit == kernel.loc.unit
        item = spelt_item(db, mistake, mistake.site)
        remedy = add_directive(kernel.loc, f"target update to(`{item}`)", is_safe) if item else None
        yield finding(db, mistake, read, message + caveat, remedy=remedy, cause=mistake.gap.cause)
