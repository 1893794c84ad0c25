"""A parallel loop in which one iteration writes an element that another reads or writes.

The iterations run in any order, so the result differs from that of the sequential loop, and from run to run.
Clamped and periodic subscripts count, as in `a(max(i - 1, 1))`. Under a mask in the data, which may keep
neighbours apart, the finding is a hint.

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
from compiler_core.checks.rules.races.wording import race_finding, spelt
from compiler_core.flow.parallel.races import races_of_kind
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for race in races_of_kind(db, unit, "dependence"):
        assert race.other
        written, other = spelt(db, race.write.access), spelt(db, race.other.access)
        verb = "reads" if race.other.access.mode == "read" else "writes"
        unless = "" if race.is_certain else ", unless the condition never holds for both"
        message = (
            f"one iteration over `{race.counter}` writes `{written}`, which another {verb} as "
            f"`{other}`{unless}, and they run in any order; "
            "write to a second array, or keep this loop sequential"
        )
        yield race_finding(db, race, message)
