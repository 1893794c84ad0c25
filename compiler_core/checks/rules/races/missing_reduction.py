"""A sum, product, maximum or the like that several threads, teams or SIMD lanes update at once.

Updates get lost. A reduction is needed on every level that shares the variable: one on an inner
`parallel do` does not combine the teams. A sum into a `firstprivate` variable is reported too, because
nothing adds the copies up, or brings them back from the device.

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

from compiler_core.checks.findings import Finding, local_name
from compiler_core.checks.rules.races.reductions import only_accumulated, reduction_remedy
from compiler_core.checks.rules.races.wording import at_kernel, members, race_finding
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.kernels import DeviceCode, in_device_code
from compiler_core.flow.parallel.races import Race, races_of_kind
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive
from compiler_core.sema.symbols import Variable


def _at_once(db: Database, race: Race) -> Finding:
    access = race.write.access
    place = access.place
    if place.rank or place.path:
        is_plain = access.operator and not access.inside and all(s.form == "index" for s in access.subscripts)
        advice = "make the update `atomic`"
        remedy = add_directive(access.loc, "atomic update") if is_plain else None
    else:
        name = local_name(db, access)
        items = (item for frame in race.write.context if isinstance(frame, Region) for item in frame.items)
        is_listed = any(clause.name == "shared" and item.place == place for clause, item in items)
        advice = f"add `reduction({race.operator}: {name})`" + f" in place of `shared({name})`" * is_listed
        remedy = reduction_remedy(db, race.write, race.operator, is_safe=not race.other)
    message = f"several {members(race)} update `{place}` at once, so updates get lost; {advice}"
    return race_finding(db, race, message, remedy)


def _firstprivate(region: Region) -> dict[Variable, Loc]:
    """Each with its item, or with the directive if `default(firstprivate)` covers it."""
    leaves = region.plan.leaves if region.plan else ()
    by_default = (copy for leaf in leaves for copy in leaf.privates if copy.rule == "`default(firstprivate)`")
    listed = (item for clause, item in region.items if clause.name == "firstprivate")
    return {copy.variable: region.loc for copy in by_default} | {item.place.root: item.loc for item in listed}


def _into_copies(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    for region, _ in code.regions if not code.is_opaque else ():
        for variable, where in _firstprivate(region).items():
            if site := only_accumulated(code, region, variable):
                name, operator = local_name(db, site.access), site.access.operator
                message = (
                    f"`{name}` is firstprivate, so this updates a copy that is never copied back; "
                    f"use `map(tofrom: {name})` instead"
                    if region.names == ("target",)
                    else f"`{name}` is firstprivate, so this updates copies that are never combined; "
                    f"use `reduction({operator}: {name})` instead"
                )
                remedy = reduction_remedy(db, site, operator, not variable.rank, copier=region)
                notes = ((where, "it is made firstprivate here"),)
                yield at_kernel(db, site.access, message, notes, remedy)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    """A reduction inside the construct that makes the copies would still lose the result."""
    lost = {finding.loc: finding for finding in in_device_code(db, unit, _into_copies)}
    racing = (_at_once(db, race) for race in races_of_kind(db, unit, "reduction"))
    yield from (*lost.values(), *(finding for finding in racing if finding.loc not in lost))
