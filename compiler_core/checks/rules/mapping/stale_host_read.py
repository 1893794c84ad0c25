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

The host also reads old values if it changes mapped data, and the end of the map then copies back what the
device never touched.

An MPI routine reads its send buffer on the host, unless `use_device_addr` covers the call. Passing such data
to a procedure without source is a hint, since the procedure may do the update itself.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    ONLY_A_PART,
    finding,
    mistakes,
    outside_general_routines,
    spelt_item,
    touch_at,
)
from compiler_core.flow.mapping.events import Touch
from compiler_core.openmp.kernels import unit_plans
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "stale-host-read"):
        assert mistake.gap
        read, write = outside_general_routines(db, mistake.site), touch_at(mistake.gap.cause)
        if mistake.gap.kind == "overwritten":
            message = (
                f"`{read.name}` was changed on the host, but the end of its map then copied the device's old "
                "values over it; map it with `to`, or change it after the map has ended"
            )
            yield finding(db, mistake, read, message)
            continue
        if isinstance(mistake.site.event, Touch) and mistake.site.event.construct:
            message = (
                f"`{read.name}` is firstprivate here, so it starts from the host's copy, which lacks "
                "a change made on the device; name it in a `map` clause"
            )
            yield finding(db, mistake, read, message)
            continue
        message = (
            f"`{read.name}` was changed on the device, so the host's copy, which is read here, is out of "
            f"date; put `target update from({read.name})` before this"
        ) + ONLY_A_PART * mistake.is_mixed
        kernel, item, remedy = write.construct, spelt_item(db, mistake, mistake.gap.cause), None
        # A `do concurrent` that is taken for a kernel has no plan.
        plan = kernel and unit_plans(db, kernel.loc.unit).constructs.get(kernel.loc.index)
        is_waited_for = kernel and not kernel.directive.clause("nowait")
        if item and kernel and plan and is_waited_for and read.is_beside(mistake.gap.cause):
            end = Loc(kernel.loc.unit, plan.node.last)
            remedy = add_directive(end, f"target update from(`{item}`)", not mistake.is_mixed, after=True)
        yield finding(db, mistake, read, message, remedy=remedy)
