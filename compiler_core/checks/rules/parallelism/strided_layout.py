"""A kernel whose data is mostly in an array of structures, or in one with a short first dimension.

Neighbouring threads then take neighbouring structures or columns, and each load fetches several times the
bytes that it uses. The cache may serve the rest to later loads, so this costs most where a kernel uses few of
the components.

```fortran
subroutine example(position, n)
  integer :: n, i
  real :: position(3, n)
  !$omp target teams distribute parallel do
  do i = 1, n
    position(3, i) = position(3, i) - 1  ! expect: strided-layout
  end do
end subroutine
```

Put the short dimension last, as in `position(n, 3)`, or give each component an array of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.parallelism.unshared_loops import WORTH_SHARING
from compiler_core.flow.access.tree import Access, Loop, Place, Region
from compiler_core.flow.parallel.kernels import DeviceCode, in_device_code, shared_loops
from compiler_core.flow.parallel.privacy import private_from
from compiler_core.openmp.loops import constant_argument
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.layout import type_layout
from compiler_core.sema.program import unit_typer
from compiler_core.sema.typed import integer_value
from compiler_core.sema.typer import Typer

_SHORT = 16
"""Elements before the next thread's. With more, it is the loops that are in the wrong order."""
_LEAST_WASTE = 3
"""Bytes fetched for each that is used."""
_MOST_NOTES = 3


class _Stride(NamedTuple):
    apart: int
    used: int
    advice: str


def _stride(typer: Typer, access: Access, counter: str) -> _Stride | None:
    """In bytes. The counter must be in one subscript only, and be all that changes there."""
    parts = access.place.root, *access.place.path
    dimensions = [(part, n) for part in parts for n in range(part.rank)]
    moving = [at for at, subscript in enumerate(access.subscripts) if counter in subscript.names]
    if len(moving) != 1 or len(dimensions) != len(access.subscripts):
        return None
    subscript, (array, dimension) = access.subscripts[moving[0]], dimensions[moving[0]]
    is_element = all(other.form == "index" for other in access.subscripts)
    if not is_element or not subscript.lower or abs(subscript.lower.factor(counter)) != 1:
        return None
    entity = access.place.entity
    if (array is entity and not dimension) or any(
        part.is_indirect for part in parts[parts.index(array) + 1 :]
    ):
        return None
    limits = [(integer_value(bounds.lower), integer_value(bounds.upper)) for bounds in array.dims[:dimension]]
    extents = [upper - lower + 1 for lower, upper in limits if lower is not None and upper is not None]
    element, used = (type_layout(part.type, typer.record_of) for part in (array, entity))
    if len(extents) < dimension or prod(extents) > _SHORT or not (element and used):
        return None
    if array is entity:
        advice = f"make the dimension over `{counter}` the first of `{array.name}`"
    else:
        advice = f"give `{entity.name}` an array of its own"
    return _Stride(element.size * prod(extents), used.size, advice)


def _may_stride(place: Place) -> bool:
    """A quick test, which most kernels fail."""
    dims = place.entity.dims
    return place.rank > len(dims) or (len(dims) > 1 and integer_value(dims[0].upper) is not None)


def _is_worth_it(loops: list[Loop]) -> bool:
    counts = [loop.trips for loop in loops]
    return loops[-1].stride in (1, -1) and (None in counts or prod(filter(None, counts)) >= WORTH_SHARING)


def _deals_single_iterations(typer: Typer, region: Region) -> bool:
    """In longer chunks, neighbouring threads are far apart whatever the layout."""
    schedule = region.directive.clause("schedule")
    return not schedule or (len(schedule.args) > 1 and constant_argument(typer, schedule.args[1]) == 1)


def _in_kernel(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Finding]:
    if code.kernel is None or not any(_may_stride(site.access.place) for site in code.sites):
        return
    for region, _ in code.regions:
        loops = shared_loops(region) if "do" in region.names else []
        if not (loops and (counter := loops[-1].counter) and _is_worth_it(loops)):
            continue
        if not _deals_single_iterations(unit_typer(db, unit), region):
            continue
        sites = [site for site in code.sites if loops[-1] in site.context and counter in site.access.names]
        strides = ((site, _stride(unit_typer(db, unit), site.access, counter)) for site in sites)
        strided = [
            (site.access, stride)
            for site, stride in strides
            if stride and stride.apart >= _LEAST_WASTE * stride.used and not site.access.inside
            if not private_from(site.access.place.root, site.context)
        ]
        if len(strided) * 2 > len(sites):
            (access, stride), others = strided[0], strided[1:]
            message = (
                f"neighbouring threads find `{spelling(db, access.loc)}` {stride.apart:,} bytes apart, "
                f"and use {stride.used} of them here; {stride.advice}"
            )
            places = {other.place: other.loc for other, _ in reversed(others) if other.place != access.place}
            notes = ((loc, "and here") for loc in [*reversed(places.values())][:_MOST_NOTES])
            yield Finding(access.loc, message, tuple(notes))
            return


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_device_code(db, unit, _in_kernel)
