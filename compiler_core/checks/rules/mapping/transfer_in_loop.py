"""An array that is copied to the device on every pass of a host loop, though the host leaves it alone.

The copies often take longer than the kernel.

```fortran
program example
  real :: u(5000)
  integer :: step
  u = 0
  do step = 1, 100
    !$omp target map(tofrom: u)  ! expect: transfer-in-loop
    u(1) = u(1) + 1
    !$omp end target
  end do
end program
```

Put a `target data` region that maps the array around the loop. If the copy is a `target update`, move it out
of the loop.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.flow.access.affine import size
from compiler_core.flow.mapping.events import Move
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_FEW_ELEMENTS = 16


def _advice(move: Move) -> str:
    if move.action == "update":
        return "move this update out of the loop, to just before it"
    if "always" in move.mapping.modifiers:
        return "remove `always`, and copy it once before the loop"
    if move.directive.name == "target enter data":
        return "move this, and its `target exit data`, out of the loop"
    return "copy it once, with `target data` around the loop"


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "transfer-in-loop"):
        assert fault.where and isinstance(fault.event, Move)
        if (size(fault.event.box) or _FEW_ELEMENTS) >= _FEW_ELEMENTS:
            message = (
                f"`{fault.place}` is copied to the device on every pass of a loop in which the host does not "
                f"change it; {_advice(fault.event)}"
            )
            yield told(db, fault, fault.event, message, ((fault.where, "the loop"),))
