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
of the loop. An array that the host fills with a constant before each copy is better filled by a kernel.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    at,
    finding,
    in_file_of,
    mistakes,
    transfer_at,
)
from compiler_core.flow.access.affine import size
from compiler_core.flow.mapping.states.state import Mistake
from compiler_core.flow.mapping.states.uploads import FILLED, REMAPPED
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_FEW_ELEMENTS = 16


def _advice(mistake: Mistake) -> str:
    transfer = transfer_at(mistake.site)
    if mistake.detail == REMAPPED and (transfer.action == "update" or "always" in transfer.mapping.modifiers):
        return "map it once, with `target data` around the loop, and copy it only there"
    if transfer.action == "update":
        return "move this update out of the loop, to just before it"
    if "always" in transfer.mapping.modifiers:
        return "remove `always`, and copy it once before the loop"
    if transfer.is_unstructured:
        return "move this, and its `target exit data`, out of the loop"
    return "copy it once, with `target data` around the loop"


def repeated_copies(db: Database, unit: UnitId) -> Iterator[Mistake]:
    found = mistakes(db, unit, "transfer-in-loop")
    return (mistake for mistake in found if (size(mistake.boxes[0]) or _FEW_ELEMENTS) >= _FEW_ELEMENTS)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in repeated_copies(db, unit):
        assert mistake.where
        if mistake.detail == FILLED:
            anchor = at(db, mistake.site)
            message = (
                f"`{anchor.name}` is filled with a constant on the host and then copied to the device, on "
                "every pass of a loop; fill it in a kernel instead"
            )
        else:
            anchor = in_file_of(db, mistake.site, mistake.where)
            message = (
                f"`{anchor.name}` is copied to the device on every pass of a loop in which the host does not "
                f"change it; {_advice(mistake)}"
            )
        yield finding(db, mistake, anchor, message, ((mistake.where, "the loop"),))
