"""An access on the device, or a second map, that provably goes beyond the section that is mapped.

The device has only the mapped elements. Beyond them lies other data, or none.

```fortran
subroutine example(u, d, m)
  integer :: m, i
  real :: u(0:m + 1), d(m)
  !$omp target teams loop map(to: u(1:m)) map(from: d)
  do i = 1, m
    d(i) = u(i + 1) - u(i - 1)  ! expect: map-out-of-bounds
  end do
end subroutine
```

Map all that the kernel touches, here `u(0:m + 1)`. If the access goes beyond the array itself, correct the
subscript or the loop.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.flow.access.affine import outside
from compiler_core.flow.access.boxes import declared_box
from compiler_core.flow.mapping.events import Move
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "map-out-of-bounds"):
        assert fault.mapped
        used, mapped = (
            f"`{fault.place}({', '.join(map(str, each.box))})`" for each in (fault.event, fault.mapped)
        )
        if isinstance(fault.event, Move):
            message = (
                f"{used} is mapped while only {mapped} is present, and a mapping cannot grow; "
                "map all of it first"
            )
        elif fault.mapped.mapping.access.is_whole or any(outside(fault.event.box, declared_box(fault.place))):
            message = (
                f"the device touches {used}, beyond the array itself, of which {mapped} is mapped; "
                "correct the subscript or the loop, or enlarge the array"
            )
        else:
            message = (
                f"the device touches {used}, but only {mapped} is mapped; widen the map or narrow the loop"
            )
        yield told(db, fault, fault.event, message)
