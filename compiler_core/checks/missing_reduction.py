"""A sum, product, maximum or the like that several threads or teams update at once.

Updates get lost. A reduction is needed on every level that shares the variable: one on an inner
`parallel do` does not combine the teams.

```fortran
subroutine example(x, n, s)
  integer :: n, i
  real :: x(n), s
  !$omp target teams distribute parallel do map(tofrom: s)
  do i = 1, n
    s = s + x(i)  ! expect: missing-reduction
  end do
end subroutine
```

Add `reduction(+: s)`, or put `!$omp atomic` before the update.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.collisions import members, race_finding, races
from compiler_core.checks.findings import Change, Finding, Remedy
from compiler_core.checks.remedies import add_directive
from compiler_core.flow.races import Race, sharers
from compiler_core.flow.tree import Region
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _remedy(race: Race) -> Remedy | None:
    access = race.write.access
    place = access.place
    if place.rank or place.path:
        is_plain = access.operator and not access.inside and all(s.form == "index" for s in access.subscripts)
        return add_directive(access.loc, "atomic update") if is_plain else None
    regions = {level.region.loc: level.region for level, _ in sharers(race.write)}.values()
    listed = (each for region in regions for clause, each in region.items if clause.name != "depend")
    if "declare target" in place.root.attributes or any(each.place == place for each in listed):
        return None
    clause = f"reduction({race.operator}: `{place}`)"
    changes = tuple(Change("add clause", region.loc, clause) for region in regions)
    # On a separate `teams` or `parallel`, the clause does not also map the result.
    kernel = race.write.context[0]
    is_lost = (
        isinstance(kernel, Region)
        and kernel not in regions
        and any(each.variable == place.root and each.kind == "firstprivate" for each in kernel.treatments)
    )
    if is_lost and isinstance(kernel, Region):
        changes += (Change("add clause", kernel.loc, f"map(tofrom: `{place}`)"),)
    # Inside a larger region, the variable may be meant as each team's or thread's own.
    outer = (level.region for level, _ in sharers(race.write))
    is_whole = all(len(region.body) == 1 for region in outer) and not race.other
    return Remedy(f"Add {clause.replace('`', '')}", changes, is_whole)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for race in races(db, unit, "reduction"):
        place = race.write.access.place
        advice = (
            "make the update `atomic`"
            if place.rank or place.path
            else f"add `reduction({race.operator}: {place})`"
        )
        message = f"several {members(race)} update `{place}` at once, so updates get lost; {advice}"
        yield race_finding(db, race, message, _remedy(race))
