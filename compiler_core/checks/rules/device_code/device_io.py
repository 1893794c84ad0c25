"""An input or output statement in device code.

Many offload compilers cannot link it, or support only a simple `print`. Each kernel is reported once,
together with what it calls. A procedure that several kernels call counts for the first. A `declare target`
procedure has a finding of its own if no device code in its file calls it.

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

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import along, per_kernel, searched_routes
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.kernels import target_regions
from compiler_core.flow.parallel.reach import Reached, Route, call_loc, own_device_code
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.syntax.statements import Io

_MOST_NOTED = 4


@per_kernel
def _statements(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    for step, _, _ in visits:
        if isinstance(step.stmt, Io):
            yield Finding(step.loc, f"`{step.stmt.keyword}` runs on the device here")


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    found = [(route, io) for route in searched_routes(db, unit) for io in _statements(db, route.reached)]
    own = own_device_code(db, unit)
    starts = (
        [region.index for region in target_regions(db, unit)] if found and own and not own.is_whole else []
    )
    by_kernel: dict[int, list[tuple[Route, Finding]]] = {}
    for route, io in found:
        first = call_loc(db, route.calls[0]) if route.calls else io.loc
        by_kernel.setdefault(bisect_right(starts, first.index), []).append((route, io))
    for (route, io), *others in by_kernel.values():
        more = f", as {len(others)} more such {'statements do' if others[1:] else 'statement does'}"
        message = (
            f"{io.message}{more if others else ''}, which many compilers cannot build; do it on the host"
        )
        notes = tuple((other.loc, "and here") for _, other in others[:_MOST_NOTED])
        yield along(db, route, replace(io, message=message, related=notes))
