"""A map of an array section that has gaps in memory, such as a row or every other element.

OpenMP demands contiguous storage in a `map` clause. Compilers reject the file, or copy the wrong elements.

```fortran
subroutine example(g)
  real :: g(8, 8)
  !$omp target enter data map(to: g(3, :))  ! expect: noncontiguous-map
end subroutine
```

Map whole columns or the whole array, or pack the elements into an array of their own.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Box, Interval, outside
from compiler_core.flow.access.boxes import declared_box
from compiler_core.flow.access.procedure import has_directives, unit_flow
from compiler_core.openmp.loops import constant_argument
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.program import unit_typer
from compiler_core.syntax.expressions import Apply, Triplet


def _has_gaps(given: list[tree.Subscript], whole: Box, strides: list[int | None]) -> bool:
    is_partial = False
    for subscript, bounds, stride in zip(given, whole, strides, strict=False):
        interval = Interval(subscript.lower, subscript.upper)
        is_single = subscript.form == "index" or interval.extent in (0, 1)
        if not is_single and (is_partial or stride not in (1, None)):
            return True
        is_partial |= (
            bounds.extent != 1 if subscript.form == "index" else any(outside((bounds,), (interval,)))
        )
    return False


def _has_several(subscripts: tuple[tree.Subscript, ...]) -> bool:
    return any(
        subscript.form != "index" and Interval(subscript.lower, subscript.upper).extent not in (0, 1)
        for subscript in subscripts
    )


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    if not has_directives(db, unit):
        return
    flow, typer = unit_flow(db, unit), unit_typer(db, unit)
    for mapping in (mapping for region, _ in flow.regions for mapping in region.mappings):
        access, clause = mapping.access, mapping.clause
        items = clause.args if clause and clause.name == "map" and "iterator" not in mapping.modifiers else ()
        item, rank = (
            next((item for item in items if item.start == access.loc.start), None),
            access.place.entity.rank,
        )
        outer = access.subscripts[: -rank or None] if item and access.place.path else ()
        record = typer.record_of((access.place.root, *access.place.path)[-2].type) if outer else None
        if record and len(record.components) > 1 and _has_several(outer):
            spelt = spelling(db, access.loc)
            yield Finding(
                access.loc,
                f"`{spelt}` has gaps in memory, where the other components lie; map whole elements",
            )
            continue
        if not isinstance(item, Apply) or len(item.args) != rank:
            continue
        strides = [
            constant_argument(typer, a.stride) if isinstance(a, Triplet) and a.stride else 1
            for a in item.args
        ]
        allocated = tuple(
            Interval(extent.lower, extent.upper) for extent in flow.shapes.get(access.place, ())
        )
        if _has_gaps(
            list(access.subscripts[-rank:]), allocated or declared_box(access.place)[-rank:], strides
        ):
            message = (
                f"`{spelling(db, access.loc)}` has gaps in memory, and a map needs contiguous storage; "
                "map a section that is whole in all but its last dimension"
            )
            yield Finding(access.loc, message)
