"""A map that copies nothing, because the data is already on the device, so that an old value is read.

A map copies in only when it creates the device's copy, and out only when it removes it.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target enter data map(alloc: a)
  !$omp target map(from: a)  ! expect: ineffective-map
  a = 1
  !$omp end target
  print *, a(1)
end subroutine
```

Add the modifier `always`, as in `map(always, from: a)`, or use `target update`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    ONLY_A_PART,
    at,
    finding,
    mistakes,
    transfer_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import retype


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "ineffective-map"):
        assert mistake.gap and mistake.gap.skipped
        anchor, skipped = at(db, mistake.gap.skipped), transfer_at(mistake.gap.skipped)
        direction, side = ("to", "device") if skipped.is_inward else ("from", "host")
        message = (
            f"`{skipped.access.place}` is already on the device, so this map copies nothing, and the {side} "
            f"then reads old values; add `always`, or use `target update {direction}`"
        ) + ONLY_A_PART * mistake.is_mixed
        # Copying the other way as well could overwrite newer values, and so could a copy for other callers.
        is_one_way = skipped.is_inward or skipped.map_type == "from" or skipped.is_unstructured
        is_safe = is_one_way and not mistake.is_mixed and skipped.loc.unit == mistake.gap.cause.loc.unit
        remedy = retype(db, skipped.mapping, skipped.mapping.map_type, "always")
        yield finding(db, mistake, anchor, message, remedy=remedy and replace(remedy, is_safe=is_safe))
