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
from compiler_core.checks.rules.mapping.stories import ONLY_A_PART, faults, told
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import retype


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "ineffective-map"):
        assert fault.gap and fault.gap.skipped
        move = fault.gap.skipped
        direction, side = ("to", "device") if move.is_inward else ("from", "host")
        message = (
            f"`{move.mapping.access.place}` is already on the device, so this map copies nothing, and "
            f"the {side} "
            f"then reads old values; add `always`, or use `target update {direction}`"
        ) + ONLY_A_PART * fault.is_mixed
        # Copying the other way as well could overwrite newer values.
        is_region = move.directive.name not in ("target enter data", "target exit data")
        is_enough = not fault.is_mixed and (
            move.is_inward or move.mapping.map_type == "from" or not is_region
        )
        remedy = retype(db, move.mapping, move.mapping.map_type, "always")
        yield told(db, fault, move, message, remedy=remedy and replace(remedy, is_safe=is_enough))
