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
from compiler_core.checks.rules.mapping.wording import (
    finding,
    mistakes,
    outside_general_routines,
)
from compiler_core.flow.mapping.events import Touch, Transfer
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "missing-wait"):
        assert (
            mistake.other
            and isinstance(mistake.other.event, Touch | Transfer)
            and mistake.other.event.construct
        )
        use, task = mistake.site.event, mistake.other.event.construct.loc
        anchor = outside_general_routines(db, mistake.site)
        doing = "used while a `nowait` construct may still be writing"
        if isinstance(use, Touch) and use.writes:
            doing = "changed while a `nowait` construct may still be reading"
        message = f"`{anchor.name}` is {doing} it; wait with `taskwait`, or order the two with `depend`"
        start = use.construct.loc if isinstance(use, Touch) and use.construct else anchor.loc
        is_start = not isinstance(use, Transfer) or use.action != "exit" or use.is_unstructured
        remedy = add_directive(start, "taskwait") if is_start else None
        notes = ((task, "the host does not wait for this"),)
        yield finding(db, mistake, anchor, message, notes, remedy, cause=mistake.other)
