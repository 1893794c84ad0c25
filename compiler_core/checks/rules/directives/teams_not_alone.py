"""A statement or directive beside a `teams` construct in its `target` region.

OpenMP demands that `teams` is all that the region holds, so compilers reject the file.

```fortran
subroutine example(a)
  integer :: a(10), i
  !$omp target
  a(1) = 0  ! expect: teams-not-alone
  !$omp teams distribute parallel do
  do i = 2, 10
    a(i) = i
  end do
  !$omp end target
end subroutine
```

Move the statement to the host, or into a target region of its own.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.structure import directives, name_loc
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import BlockConstruct, OmpConstruct, UnitId
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    reported = set()
    nodes = {site.node.index: site.node for site in directives(db, unit)}
    for site in directives(db, unit):
        target = nodes[site.around[-1].index] if site.around else None
        if (
            site.directive.leaves[0] != "teams"
            or not isinstance(target, OmpConstruct)
            or target.stmt.leaves != ("target",)
        ):
            continue
        body = target.body
        while len(body) == 1 and isinstance(body[0], BlockConstruct) and not body[0].declarations:
            body = body[0].body
        others = [node for node in body if node is not site.node]
        if others and target.index not in reported:
            reported.add(target.index)
            first, *rest = (
                name_loc(unit, n) if isinstance(n, OmpConstruct) else Loc(unit, n.index) for n in others
            )
            message = (
                "a `target` region that holds `teams` may hold nothing else; "
                "move this to the host, or into a target region of its own"
            )
            notes = (
                (site.at(), "the `teams` construct"),
                *((loc, "this is beside it too") for loc in rest[:5]),
            )
            yield Finding(first, message, notes)
