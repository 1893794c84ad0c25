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

Put a `target data` region that maps the array around the loop.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.stories import faults, told
from compiler_core.flow.affine import size
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_FEW_ELEMENTS = 16


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "transfer-in-loop"):
        assert fault.where
        if (size(fault.event.box) or _FEW_ELEMENTS) >= _FEW_ELEMENTS:
            message = (
                f"`{fault.place}` is copied to the device on every pass of a loop in which the host does not "
                "change it; copy it once, with `target data` around the loop"
            )
            yield told(db, fault, fault.event, message, ((fault.where, "the loop"),))
