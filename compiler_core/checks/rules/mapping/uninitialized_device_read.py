"""A read of device memory that was mapped with `alloc` or `from`, and that nothing has set.

These map types allocate without copying, so the values are arbitrary. `from` also copies the elements that
the device never set over the host's.

```fortran
program example
  real :: y(10)
  y = 1
  !$omp target map(from: y)
  y = y + 1  ! expect: uninitialized-device-read
  !$omp end target
end program
```

Use the map type `to` or `tofrom`, or copy the data with `target update to` before the kernel.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    at,
    finding,
    mistakes,
    touch_at,
    transfer_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import retype


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "uninitialized-device-read"):
        assert mistake.gap
        gap, read, mapped = mistake.gap, at(db, mistake.site), transfer_at(mistake.gap.cause)
        anchor = read if read.is_beside(gap.cause) else at(db, gap.cause)
        new = "tofrom" if mapped.map_type == "from" else "to"
        part = f"({', '.join(map(str, gap.box))})" if gap.is_remainder else ""
        what = (
            "is read on the device"
            if touch_at(mistake.site).side == "device"
            else "was copied back from the device"
        )
        message = (
            f"`{anchor.name}{part}` {what}, where it has no value, because the map type `{mapped.map_type}` "
            f"copies nothing there; use `{new}`"
        )
        yield finding(db, mistake, anchor, message, remedy=retype(db, mapped.mapping, new), cause=gap.cause)
