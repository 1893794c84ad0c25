"""An assumed-size array, such as `x(*)`, that is mapped or copied without an upper bound.

Nobody knows how much to copy, so compilers reject the file or copy nothing. With no map at all, the
array must be on the device already.

```fortran
subroutine example(x, m)
  integer :: m
  real :: x(*)
  !$omp target enter data map(to: x)  ! expect: assumed-size-map
end subroutine
```

Map a section, as in `map(to: x(1:m))`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import at, finding, mistakes, transfer_at
from compiler_core.flow.access.procedure import has_directives, unit_flow
from compiler_core.flow.parallel.kernels import kernels
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query

_MESSAGE = "`{}` has assumed size, so nobody knows how much of it to map; map a section with an upper bound"


@query
def may_apply(db: Database, unit: UnitId) -> bool:
    """Whether it maps such an array at all, which shows without following any call."""
    regions = unit_flow(db, unit).regions if has_directives(db, unit) else ()
    roots = (mapping.access.place.root for region, _ in regions for mapping in region.mappings)
    return any(root.form == "assumed-size" for root in roots)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    regions = unit_flow(db, unit).regions if has_directives(db, unit) else ()
    for mapping in (mapping for region, _ in regions for mapping in region.mappings):
        access = mapping.access
        if mapping.clause and access.place.root.form == "assumed-size" and not access.place.path:
            is_open = spelling(db, access.loc).replace(" ", "").endswith(":)")
            if is_open or access.subscripts[-1].form == "whole":
                yield Finding(access.loc, _MESSAGE.format(access.place))
    for mistake in mistakes(db, unit, "assumed-size-map"):
        place, kernel = transfer_at(mistake.site).access.place, mistake.site.loc
        made = (
            site.access
            for region, code in kernels(db, kernel.unit)
            if region.loc == kernel
            for site in code.sites
        )
        uses = tuple((access.loc, f"`{place}` is used here") for access in made if access.place == place)
        yield finding(db, mistake, at(db, mistake.site), _MESSAGE.format(place), uses[:2])
