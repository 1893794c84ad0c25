"""An input or output statement in device code.

Many offload compilers cannot link it, or support only a simple `print`. Each kernel or device procedure is
reported once, at its first such statement.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target
  print *, a(1)  ! expect: device-io
  !$omp end target
end subroutine
```

Store the values in an array, and print them on the host.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.reach import Reached
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.syntax.statements import Io

_MOST_NOTED = 4


@per_kernel
def _input_and_output(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    found = [(step.loc, step.stmt.keyword) for step, _, _ in visits if isinstance(step.stmt, Io)]
    if found:
        (first, keyword), *others = found
        more = f", as {len(others)} more such {'statements do' if others[1:] else 'statement does'}" * bool(
            others
        )
        message = (
            f"`{keyword}` runs on the device here{more}, which many compilers cannot build; do it on the host"
        )
        yield Finding(first, message, tuple((loc, "and here") for loc, _ in others[:_MOST_NOTED]))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _input_and_output)
