"""A read on the host of data that the device has changed and not yet copied back.

While data is mapped there are two copies, and only an update or the end of the mapping makes them agree.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target data map(tofrom: a)
  !$omp target
  a = a + 1
  !$omp end target
  print *, a(1)  ! expect: stale-host-read
  !$omp end target data
end subroutine
```

Put `!$omp target update from(a)` between the kernel and the read.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import ONLY_A_PART, faults, spelt_item, told
from compiler_core.flow.mapping.events import Touch
from compiler_core.openmp.kernels import unit_plans
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "stale-host-read"):
        read, write = fault.event, fault.gap.cause if fault.gap else None
        assert isinstance(read, Touch) and isinstance(write, Touch) and write.kernel
        message = (
            f"`{fault.place}` was changed on the device, so the host's copy, which is read here, is "
            "out of date; "
            f"put `target update from({fault.place})` before this"
        ) + ONLY_A_PART * fault.is_mixed
        if read.kernel:
            message = (
                f"`{fault.place}` is firstprivate here, so it starts from the host's copy, which lacks "
                "a change made on the device; name it in a `map` clause"
            )
        (kernel, directive), item = write.kernel, spelt_item(db, fault, write)
        remedy = None
        if item and not read.kernel and not directive.clause("nowait"):
            end = Loc(kernel.unit, unit_plans(db, kernel.unit).constructs[kernel.index].node.last)
            remedy = add_directive(end, f"target update from(`{item}`)", not fault.is_mixed, after=True)
        yield told(db, fault, read, message, remedy=remedy)
