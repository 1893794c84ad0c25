"""A parallel loop in which one iteration writes an element that another reads or writes.

The iterations run in any order, so the result differs from that of the sequential loop, and from run to run.

```fortran
subroutine example(a, n)
  integer :: n, i
  real :: a(n)
  !$omp target teams distribute parallel do
  do i = 2, n
    a(i) = a(i) + a(i - 1)  ! expect: loop-carried-dependence
  end do
end subroutine
```

Write to a second array, or share out another loop and leave this one sequential.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.races.wording import race_finding
from compiler_core.flow.access.effects import trail
from compiler_core.flow.parallel.races import races_of_kind
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for race in races_of_kind(db, unit, "dependence"):
        assert race.other
        written, other = (spelling(db, trail(db, site.access)[-1]) for site in (race.write, race.other))
        message = (
            f"one iteration over `{race.counter}` writes `{written}`, which another "
            f"{'reads' if race.other.access.mode == 'read' else 'writes'} as `{other}`, and they run "
            "in any order; "
            "write to a second array, or keep this loop sequential"
        )
        yield race_finding(db, race, message)
