"""`collapse`, `ordered` or `sizes` asks for more nested loops than there are.

Compilers reject the file. An array assignment is not a loop, and two loops side by side are not a nest.

```fortran
subroutine example(f)
  real :: f(8, 8)
  integer :: j
  !$omp target teams distribute parallel do collapse(2)  ! expect: collapse-depth
  do j = 1, 8
    f(:, j) = 0
  end do
end subroutine
```

Lower the number, or write out the missing loops.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.directives.nests import nest_of
from compiler_core.checks.structure import DirectiveSite, at_directives
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


def _too_deep(_: Database, site: DirectiveSite) -> Iterator[Finding]:
    nest, unit = nest_of(site), site.unit
    if nest and nest.clause and 0 < len(nest.loops) < nest.wanted:
        count = len(nest.loops)
        message = (
            f"`{nest.clause.name}` needs {nest.wanted} loops, each the only one in the last, but "
            "the nest has "
            f"{count}; lower the number, or restructure the loops"
        )
        notes = [(Loc(unit, nest.loops[-1].index), "the nest ends with this loop")]
        notes += [(Loc(unit, rival.index), "this is one of several loops in it") for rival in nest.rivals[:3]]
        yield Finding(nest.site.at(nest.clause), message, tuple(notes))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return at_directives(db, unit, _too_deep)
