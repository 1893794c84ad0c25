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

A small placeholder that is passed for a large explicit-shape dummy is reported too, if a kernel maps the
dummy. The map takes the declared size, whether or not the kernel then touches the array.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    Anchor,
    at,
    finding,
    mistakes,
    transfer_at,
)
from compiler_core.flow.access.affine import outside
from compiler_core.flow.access.boxes import declared_box
from compiler_core.flow.mapping.events import Transfer
from compiler_core.flow.mapping.states.environment import WHOLE_ARRAY
from compiler_core.flow.mapping.states.state import Mistake
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _message(mistake: Mistake, name: str) -> str:
    used, mapped = (f"`{name}({', '.join(map(str, box))})`" for box in mistake.boxes)
    if isinstance(mistake.site.event, Transfer):
        return (
            f"{used} is mapped while only {mapped} is present, and a mapping cannot grow; map all of it first"
        )
    item = transfer_at(mistake.mapped).access
    if mistake.detail == WHOLE_ARRAY or any(outside(mistake.boxes[0], declared_box(item.place))):
        return (
            f"the device touches {used}, beyond the array itself, of which {mapped} is mapped; "
            "correct the subscript or the loop, or enlarge the array"
        )
    return f"the device touches {used}, but only {mapped} is mapped; widen the map or narrow the loop"


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "map-out-of-bounds"):
        if mistake.where:
            message = (
                f"{mistake.detail}, all of which are mapped, so the map goes beyond the array; pass an array "
                "of the full size, or keep the dummy out of the kernel when it is not needed"
            )
            yield finding(db, mistake, Anchor(mistake.site, mistake.where, ""), message)
        elif mistake.mapped:
            use = at(db, mistake.site)
            anchor = use if use.is_beside(mistake.mapped) else at(db, mistake.mapped)
            yield finding(db, mistake, anchor, _message(mistake, use.name))
