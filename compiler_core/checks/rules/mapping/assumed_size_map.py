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
from compiler_core.checks.rules.mapping.stories import faults, told
from compiler_core.flow.access.procedure import has_directives, unit_flow
from compiler_core.flow.mapping.events import Move
from compiler_core.flow.parallel.kernels import kernels
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_MESSAGE = "`{}` has assumed size, so nobody knows how much of it to map; map a section with an upper bound"


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    regions = unit_flow(db, unit).regions if has_directives(db, unit) else ()
    for mapping in (each for region, _ in regions for each in region.mappings):
        access = mapping.access
        if mapping.clause and access.place.root.form == "assumed-size" and not access.place.path:
            is_open = spelling(db, access.loc).replace(" ", "").endswith(":)")
            if is_open or access.subscripts[-1].form == "whole":
                yield Finding(access.loc, _MESSAGE.format(access.place))
    for fault in faults(db, unit, "assumed-size-map"):
        assert isinstance(fault.event, Move)
        name, kernel = fault.event.mapping.access.place, fault.event.loc
        sites = (
            each for region, code in kernels(db, kernel.unit) if region.loc == kernel for each in code.sites
        )
        uses = tuple(
            (each.access.loc, f"`{name}` is used here") for each in sites if each.access.place == name
        )
        yield told(db, fault, fault.event, _MESSAGE.format(name), uses[:2])
