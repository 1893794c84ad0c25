"""Data that the device writes and that is read afterwards, but whose map never copies it back.

When the mapping ends, the device's copy is freed, and the host keeps the old values.

```fortran
program example
  real :: y(10)
  y = 1
  !$omp target map(to: y)
  y = y + 1  ! expect: lost-device-write
  !$omp end target
  print *, y
end program
```

Use the map type `tofrom` or `from`, or copy the data with `target update from` before the mapping ends.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    at,
    finding,
    mistakes,
    transfer_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import retype


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "lost-device-write"):
        assert mistake.gap and mistake.gap.dropped
        write, end = at(db, mistake.gap.cause), transfer_at(mistake.gap.dropped)
        anchor = write if write.is_beside(mistake.gap.dropped) else at(db, mistake.gap.dropped)
        old = end.map_type
        new = "tofrom" if old == "to" else "from"
        why = (
            "its map copies back only a part" if end.copies else f"its map type `{old}` does not copy it back"
        )
        advice = "map all that is written" if end.copies else f"use `{new}`"
        message = (
            f"`{anchor.name}` is written on the device, but {why}, so a later read sees old values; {advice}"
        )
        remedy = None if end.copies or mistake.gap.is_remainder else retype(db, end.mapping, new)
        yield finding(db, mistake, anchor, message, remedy=remedy, cause=mistake.gap.dropped)
