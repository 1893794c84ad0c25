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

The rule also reports a work array that all iterations fill, and the location of a maximum or minimum, which
no `reduction` covers. Where it depends on the data whether two iterations collide, the finding is a hint:
for `rho(cell(p)) = rho(cell(p)) + q(p)` with no `atomic`, and for `if (x(i) < 0) bad = i`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from compiler_core.checks.findings import Finding, local_name
from compiler_core.checks.rules.races.wording import members, race_finding, spelt
from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Interval, are_disjoint
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.effects import is_outside
from compiler_core.flow.access.procedure import accesses_of, passed_by, unit_flow
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.definedness import unset_reads
from compiler_core.flow.parallel.kernels import device_code
from compiler_core.flow.parallel.liveness import liveness
from compiler_core.flow.parallel.races import Race, races_of_kind
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Privatisation, add_clause, add_directive
from compiler_core.sema.symbols import Variable

_MOST_NAMED, _MOST_NOTED = 8, 4
_LOCATE = "reduce the extreme first, then find where it is in a second loop"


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


def _may_be_read_outside(db: Database, region: Region, variables: list[Variable]) -> list[Variable]:
    """A cheap test, which spares most procedures a search for live variables."""
    unit = region.loc.unit
    if contained(db, unit):
        return variables
    around = next(context for found, context in unit_flow(db, unit).regions if found is region)
    read: set[str] = set()
    first_set: set[tuple[object, str]] = set()
    for step, _, context in tree.visits(unit_flow(db, unit).condensed):
        if region in context:
            continue
        # Another kernel that sets a variable first has its own use for it.
        kernel = next((frame for frame in context if isinstance(frame, Region) and frame.is_kernel), None)
        for access in (*accesses_of(step), *passed_by(step)):
            name = access.place.root.name
            if access.mode == "write":
                first_set.add((kernel, name))
            elif kernel is None or kernel in around or (kernel, name) not in first_set:
                read.add(name)
    return [variable for variable in variables if variable.name in read or variable.is_static]


def _clauses(db: Database, region: Region, variables: list[Variable]) -> str:
    wanted = [
        variable.name
        for variable in _may_be_read_outside(db, region, variables)
        if liveness(db, region.loc.unit)[region.index].needs_last_value(variable)
    ]
    if not wanted:
        return "a `private` clause"
    values = "values are" if wanted[1:] else "value is"
    last = f"`lastprivate({', '.join(wanted)})`, since the last {values} read later"
    return last + ", and `private` for the rest" * (len(wanted) < len(variables))


def _not_private(db: Database, region: Region, found: list[Race]) -> Finding:
    variables = [race.write.access.place.root for race in found]
    listed = ", ".join(f"`{variable.name}`" for variable in variables[:_MOST_NAMED])
    listed += " and others" * (len(variables) > _MOST_NAMED)
    message = (
        f"all {members(found[0])} share {listed}, and overwrite "
        f"each other's values unless the compiler happens to keep {'them' if variables[1:] else 'it'} in "
        f"registers; add {_clauses(db, region, variables)}"
    )
    finding = race_finding(db, found[0], message)
    others = (
        (race.write.access.loc, f"`{race.write.access.place}` is shared too") for race in found[1:_MOST_NOTED]
    )
    remedy = Privatisation(region.loc, tuple(variables))
    return replace(finding, related=(*finding.related, *others), remedy=remedy, is_habit=True)


def _starts_by_being_set(db: Database, race: Race, region: Region) -> bool:
    """Whether it is a scalar that each iteration sets before it reads it."""
    access = race.write.access
    is_scalar = not (access.place.rank or access.place.path or access.inside) and race.sharing is not None
    return is_scalar and not unset_reads(db, region.loc.unit, region, [access.place.root])


def _source_of_values(
    db: Database, region: Region, variable: Variable
) -> Literal["inside", "outside", "unknown"]:
    """Where the parts of an array or a derived type that the construct reads are set."""
    sites = (site for code in device_code(db, region.loc.unit) for site in code.sites)
    parts = [
        (site.access, swept_box(site.access, site.context)[0])
        for site in sites
        if site.access.place.root == variable and region in site.context
    ]
    is_known = True
    for read, wanted in ((access, box) for access, box in parts if access.mode == "read"):
        written = [
            box
            for access, box in parts
            if access.mode != "read" and (access.place.holds(read.place) or read.place.holds(access.place))
        ]
        if all(are_disjoint(wanted, box) for box in written):
            return "outside"
        is_known &= any(all(map(Interval.holds, box, wanted)) for box in written)
    return "inside" if is_known else "unknown"


def _is_plain_temporary(db: Database, region: Region, race: Race) -> bool:
    place = race.write.access.place
    is_partly_set = bool(place.path) and _source_of_values(db, region, place.root) == "outside"
    return not (race.write.access.subscripts or is_partly_set)


def _shared(db: Database, race: Race, region: Region, is_temporary: bool) -> Finding:
    place, remedy = race.write.access.place, None
    if is_temporary:
        name, source = place.root.name, _source_of_values(db, region, place.root)
        clause = "firstprivate" if source == "outside" else "private"
        advice = f"add `{clause}({name})`"
        advice += f", or `firstprivate({name})` if a part of it is set before the loop" * (
            source == "unknown"
        )
        remedy = add_clause(region.loc, f"{clause}(`{name}`)", is_safe=False)
    elif race.also:
        advice = _LOCATE
    elif _starts_by_being_set(db, race, region):
        name = local_name(db, race.write.access)
        advice = f"if the last iteration's value is wanted afterwards, add `lastprivate({name})`"
        advice += f", and otherwise `private({name})`" * bool(race.other)
    else:
        advice = "give each its own element or copy, or use `atomic`"
    what = f"the same elements of `{place}`" if place.rank else f"`{place}`"
    message = f"several {members(race)} write {what} at once, so the result depends on their timing; {advice}"
    return race_finding(db, race, message, remedy)


def _location(db: Database, race: Race) -> Finding:
    place = race.write.access.place
    if race.is_certain:
        message = (
            f"several {members(race)} write `{place}` at once, each when it finds a new extreme of its own, "
            f"so any of them may be last; {_LOCATE}"
        )
    else:
        message = (
            f"if this condition holds in several iterations, their {members(race)} write `{place}` at once, "
            "and any of them may be last; choose one with a `max` or `min` reduction"
        )
    return race_finding(db, race, message)


def _scatter(db: Database, race: Race) -> Finding:
    access, written = race.write.access, spelt(db, race.write.access)
    collide = (
        "the subscripts of `{}` repeat, so" if race.is_certain else "if the subscripts of `{}` can repeat,"
    )
    if race.operator:
        outcome = "update one element at once, and updates get lost; make the update `atomic`"
    else:
        outcome = "write one element at once; give each its own element, or use an `atomic` update"
    is_plain = race.operator and not access.inside and all(part.form == "index" for part in access.subscripts)
    remedy = replace(add_directive(access.loc, "atomic update"), is_safe=False) if is_plain else None
    return race_finding(db, race, f"{collide.format(written)} several {members(race)} {outcome}", remedy)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    by_region: dict[Loc, list[Race]] = {}
    for race in races_of_kind(db, unit, "shared"):
        by_region.setdefault((race.sharing or race.among.region).loc, []).append(race)
    for found in by_region.values():
        region = found[0].sharing or found[0].among.region
        temporaries = _temporaries(db, unit, region, found)
        if scalars := [race for race in temporaries if _is_plain_temporary(db, region, race)]:
            yield _not_private(db, region, scalars)
        for race in found:
            is_temporary = any(temporary is race for temporary in temporaries)
            if not any(scalar is race for scalar in scalars):
                yield _shared(db, race, region, is_temporary)
    yield from (_location(db, race) for race in races_of_kind(db, unit, "location"))
    yield from (_scatter(db, race) for race in races_of_kind(db, unit, "scatter"))
