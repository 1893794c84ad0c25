"""A `critical` construct that protects data which several teams write.

It excludes only the threads of one team, so the teams still race.

```fortran
subroutine example(hits)
  integer :: hits, i
  !$omp target teams distribute parallel do map(tofrom: hits)
  do i = 1, 1000
    !$omp critical  ! expect: cross-team-critical
    hits = hits + 1
    !$omp end critical
  end do
end subroutine
```

Use `atomic` or a `reduction`, which work across teams.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.races.wording import at_kernel
from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import trail
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.parallel.races import races_of_kind
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _critical_around(db: Database, loc: Loc) -> Loc | None:
    context = next(
        around for step, around in tree.steps(unit_flow(db, loc.unit).body) if step.loc.index == loc.index
    )
    if tree.is_within(context, "atomic"):
        return None
    return next(
        (frame.loc for frame in context if isinstance(frame, tree.Region) and "critical" in frame.names), None
    )


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for race in races_of_kind(db, unit, "critical", "guarded"):
        way = trail(db, race.write.access)
        found = ((at, _critical_around(db, loc)) for at, loc in enumerate(way))
        at, critical = next((candidate for candidate in found if candidate[1]), (0, None))
        if critical and tree.is_within(race.write.context, "teams"):
            place = race.write.access.place
            message = (
                "`critical` excludes only the threads of one team, so the teams still write "
                f"`{place}` at once; "
                "use `atomic` or a `reduction`"
            )
            notes = (way[-1], f"`{place}` is written here"), (race.among.region.loc, "the teams start here")
            if at:
                yield at_kernel(
                    db, race.write.access, message, ((critical, "the `critical` construct"), *notes)
                )
            else:
                yield Finding(critical, message, notes, once=f"{critical}")
