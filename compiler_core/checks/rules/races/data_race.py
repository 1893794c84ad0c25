"""A variable that several threads or teams write at once, most often a temporary that is not private.

A scalar that is `firstprivate` on the kernel by default is still one variable for all its threads. Optimisers
often hide this by keeping it in a register, so in a file where three or more loops rely on that, those
findings are hints.

```fortran
subroutine example(a, b, n)
  integer :: n, i
  real :: a(n), b(n), t
  !$omp target teams distribute parallel do
  do i = 1, n
    t = a(i)  ! expect: data-race
    a(i) = b(i)
    b(i) = t
  end do
end subroutine
```

Add `private(t)`, or declare the variable in a `block` inside the loop. If its last value is read after the
loop, add `lastprivate(t)`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.races.wording import members, race_finding
from compiler_core.flow.access.effects import is_outside
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.definedness import unset_reads
from compiler_core.flow.parallel.races import Race, races_of_kind
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Privatisation, add_clause

_MOST_NAMED, _MOST_NOTED = 8, 4


def _temporaries(db: Database, unit: UnitId, region: Region, found: list[Race]) -> list[Race]:
    """The local variables that each iteration sets before reading, and that no clause gives a meaning."""
    around = [frame for frame in found[0].write.context if isinstance(frame, Region)]
    named = {access.place.root for outer in around for _, access in outer.items}
    named |= {mapping.access.place.root for outer in around for mapping in outer.mappings if mapping.clause}
    own = {
        root: race
        for race in found
        if (root := race.write.access.place.root) not in named
        and race.other
        and not is_outside(root, unit)
        and root.attributes.isdisjoint(("result", "pointer", "allocatable"))
    }
    unset = {read.place.root for read, _ in unset_reads(db, unit, region, own)}
    return [race for root, race in own.items() if root not in unset]


def _not_private(db: Database, region: Region, found: list[Race]) -> Finding:
    names = [race.write.access.place.root.name for race in found]
    listed = ", ".join(f"`{name}`" for name in names[:_MOST_NAMED]) + " and others" * (
        len(names) > _MOST_NAMED
    )
    message = (
        f"all {members(found[0])} share {listed}, and overwrite each other's values unless the "
        "compiler happens "
        f"to keep {'them' if names[1:] else 'it'} in registers; add a `private` clause"
    )
    remedy = Privatisation(region.loc, tuple(race.write.access.place.root for race in found))
    finding = race_finding(db, found[0], message)
    others = (
        (race.write.access.loc, f"`{race.write.access.place}` is shared too") for race in found[1:_MOST_NOTED]
    )
    return replace(finding, related=(*finding.related, *others), remedy=remedy, is_habit=True)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    by_region: dict[Loc, list[Race]] = {}
    for race in races_of_kind(db, unit, "shared"):
        by_region.setdefault((race.sharing or race.among.region).loc, []).append(race)
    for found in by_region.values():
        region = found[0].sharing or found[0].among.region
        temporaries = _temporaries(db, unit, region, found)
        if scalars := [temporary for temporary in temporaries if not temporary.write.access.subscripts]:
            yield _not_private(db, region, scalars)
        for race in found:
            place, remedy = race.write.access.place, None
            advice = "give each its own element or copy, or use `atomic`"
            if any(temporary is race for temporary in temporaries):
                if not race.write.access.subscripts:
                    continue
                advice = f"add `private({place.root.name})`"
                remedy = add_clause(region.loc, f"private(`{place.root.name}`)", is_safe=False)
            what = f"the same elements of `{place}`" if place.rank else f"`{place}`"
            message = (
                f"several {members(race)} write {what} at once, so the result depends on their "
                f"timing; {advice}"
            )
            yield race_finding(db, race, message, remedy)
