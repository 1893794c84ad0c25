"""Data that is used while a `nowait` construct may still be writing it, or changed before that has copied it.

`nowait` lets the host go on at once, and nothing orders the construct with what follows, not even with
another kernel.

```fortran
program example
  real :: a(10)
  !$omp target map(from: a) nowait
  a = 1
  !$omp end target
  print *, a(1)  ! expect: missing-wait
end program
```

Put `!$omp taskwait` before the use, or give both constructs a `depend` clause for the data.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.flow.mapping.events import Touch
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    seen = set()
    for fault in faults(db, unit, "missing-wait"):
        use = fault.event
        assert fault.where
        if (fault.place, fault.where) in seen:
            continue
        seen.add((fault.place, fault.where))
        is_change = isinstance(use, Touch) and use.access.mode != "read"
        doing = (
            "changed while a `nowait` construct may still be reading"
            if is_change
            else ("used while a `nowait` construct may still be writing")
        )
        message = f"`{fault.place}` is {doing} it; wait with `taskwait`, or order the two with `depend`"
        start = use.kernel[0] if isinstance(use, Touch) and use.kernel else use.loc
        is_start = isinstance(use, Touch) or use.action != "exit" or use.directive.name == "target exit data"
        remedy = add_directive(start, "taskwait") if is_start else None
        yield told(
            db, fault, use, message, ((fault.where, "the host does not wait for this"),), remedy=remedy
        )
