"""An array that a clause maps `tofrom`, though its region only reads it, or does not use it at all.

The array is copied back unchanged, or copied both ways for nothing. There is no finding where it is on the
device already, as when a caller has mapped it, because the clause then copies nothing.

```fortran
subroutine example(x, y, n)
  integer :: n, i
  real :: x(n), y(n)
  !$omp target teams distribute parallel do map(tofrom: x, y)  ! expect: needless-copy
  do i = 1, n
    y(i) = y(i) + x(i)
  end do
end subroutine
```

Map what is only read with `to`, and take what is not used out of the clause.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from compiler_core.checks.findings import Finding
from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.effects import accesses, effects_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Invocation, Jump, Mapping, Place, Region
from compiler_core.flow.mapping.coverage import calling_contexts
from compiler_core.flow.mapping.events import Transfer
from compiler_core.flow.mapping.program import has_unified_memory
from compiler_core.flow.mapping.states.summaries import trace
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.location import Loc, spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, listed, query
from compiler_core.rewrite.remedies import retype
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape

_CODE = "needless-copy"
_HARMLESS = ("has_device_addr", "shared", "firstprivate", "depend")
_FEW_ELEMENTS = 16
_MOST_NAMED = 4


def _is_candidate(mapping: Mapping) -> bool:
    place = mapping.access.place
    if mapping.clause is None or mapping.map_type != "tofrom" or mapping.modifiers or mapping.has_mapper:
        return False
    if place.root.attributes & {"declare target", "link", "equivalence", "volatile", "construct"}:
        return False
    shape = constant_shape(place.entity)
    is_large = place.entity.rank > 0 and (shape is None or prod(shape) > _FEW_ELEMENTS)
    return is_large and place.entity.type.category not in ("derived", "unknown") and not place.root.common


def _overlap(place: Place, other: Place) -> bool:
    return place.holds(other) or other.holds(place)


def _may_have_other_names(place: Place) -> bool:
    return any(part.attributes & {"pointer", "target"} for part in (place.root, *place.path))


def _is_unfollowed(db: Database, unit: UnitId, call: Invocation) -> bool:
    called = effects_of(db, unit, call)
    return called.summary.is_opaque if called else not is_library(call)


def _unchanged(db: Database, unit: UnitId, region: Region) -> Iterator[tuple[Mapping, bool]]:
    """Its `tofrom` items that it provably leaves alone, each with whether it reads them."""
    visits = tree.visits(region.condensed)
    calls = (event for visit in visits for event in visit.events if isinstance(event, Invocation))
    jumps = (node for node, _ in tree.walk(region.body) if isinstance(node, Jump))
    if any(_is_unfollowed(db, unit, call) for call in calls) or any(
        jump.kind == "goto" and not jump.labels for jump in jumps
    ):
        return
    # For each place, whether anything but a read happens to it.
    used: dict[Place, bool] = {}
    for access in (access for visit in visits for access in accesses(db, unit, visit)):
        used[access.place] = used.get(access.place, False) or access.mode != "read"
    named: set[Variable] = set()
    for inner in (region, *(nested for nested, _ in tree.regions(region.condensed))):
        # An inquiry such as `size(x)` reads nothing, but it would have `x` mapped anyway.
        named.update(inner.plan.leaves[0].shared if inner.plan and inner.is_kernel else ())
        for clause, item in inner.items:
            used[item.place] = used.get(item.place, False) or clause.name not in _HARMLESS
        for mapping in inner.mappings if inner is not region else ():
            used.setdefault(mapping.access.place, False)

    for mapping in filter(_is_candidate, region.mappings):
        place = mapping.access.place
        is_aliased = _may_have_other_names(place)
        changes = [
            is_changed
            for other, is_changed in used.items()
            if _overlap(place, other) or (is_aliased and _may_have_other_names(other))
        ]
        if not any(changes):
            yield mapping, bool(changes) or place.root in named


def _finding(db: Database, region: Region, mappings: list[Mapping], is_read: bool) -> Finding:
    first, *others = mappings
    names = [f"`{mapping.access.place}`" for mapping in mappings[:_MOST_NAMED]]
    names += [f"{len(mappings) - _MOST_NAMED} more"] * (len(mappings) > _MOST_NAMED)
    listed_names = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    what, it = "kernel" if region.is_kernel else "region", "them" if others else "it"
    notes = tuple((other.access.loc, f"and `{spelling(db, other.access.loc)}`") for other in others)
    if not is_read:
        message = f"this {what} never uses {listed_names}, yet `tofrom` copies {it} both ways; remove {it}"
        return Finding(first.access.loc, message, notes, _CODE)
    message = f"this {what} never changes {listed_names}, yet `tofrom` copies {it} back; use `to`"
    remedy = retype(db, first, "to")
    return Finding(first.access.loc, message, notes, _CODE, remedy=remedy and replace(remedy, is_safe=False))


def _copied_back(db: Database, unit: UnitId) -> set[Loc]:
    """The items that really copy, for some caller. Most `tofrom` in a program only count a reference."""
    steps = (step for context in calling_contexts(db, unit) for step in trace(db, context).steps)
    return {
        step.event.loc
        for step in steps
        if isinstance(step.event, Transfer) and step.event.action == "exit" and step.outcomes[0].is_copied
    }


@query
def _unit_findings(db: Database, unit: UnitId) -> tuple[Finding, ...]:
    regions = (
        region for region, _ in unit_flow(db, unit).regions if any(map(_is_candidate, region.mappings))
    )
    unchanged = [
        (region, db.kept((_unchanged, region.index), listed, _unchanged, db, unit, region))
        for region in regions
        if region.is_kernel or region.names == ("target data",)
    ]
    copied = _copied_back(db, unit) if any(items for _, items in unchanged) else ()
    found = []
    for (region, items), is_read in product(unchanged, (True, False)):
        if mappings := [
            mapping for mapping, read in items if read == is_read and mapping.access.loc in copied
        ]:
            found.append(_finding(db, region, mappings, is_read))
    return tuple(found)


def check_unit(db: Database, unit: UnitId) -> tuple[Finding, ...]:
    """It follows the callers, so it is not among the rules that run first after an edit."""
    is_on = file_settings(db, unit.path).severity(_CODE) and device_constructs(db, unit)
    return _unit_findings(db, unit) if is_on and not has_unified_memory(db, unit) else ()
