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
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.flow.mapping.events import Move, Touch
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import retype


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "uninitialized-device-read"):
        gap, read = fault.gap, fault.event
        assert gap and isinstance(gap.cause, Move) and isinstance(read, Touch)
        old = gap.cause.mapping.map_type
        new = "tofrom" if old == "from" else "to"
        part = f"({', '.join(map(str, gap.box))})" if gap.is_remainder else ""
        what = "is read on the device" if read.side == "device" else "was copied back from the device"
        message = (
            f"`{fault.place}{part}` {what}, where it has no value, because the map type `{old}` "
            f"copies nothing there; use `{new}`"
        )
        yield told(db, fault, read, message, remedy=retype(db, gap.cause.mapping, new))
