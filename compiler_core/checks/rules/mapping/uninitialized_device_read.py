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
    outside_general_routines,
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
        if mistake.other:
            write = outside_general_routines(db, mistake.other)
            message = (
                f"`{write.name}` is set only on the host, after it was mapped with `{mapped.map_type}`, so "
                f"the device reads a copy with no value; "
                f"put `target update to({write.name})` after the write"
            )
            yield finding(
                db, mistake, read if write.is_beside(mistake.site) else write, message, cause=mistake.other
            )
            continue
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
