"""A valid `target device(ancestor: 1)` region, which runs on the host while the kernel waits.

Most compilers and devices do not support it, and a program that requires it then does not build, or runs
entirely on the host.

```fortran
subroutine example(a)
  !$omp requires reverse_offload
  real :: a(10)
  !$omp target
  !$omp target device(ancestor: 1) map(always, to: a)  ! expect: reverse-offload
  print *, a
  !$omp end target
  !$omp end target
end subroutine
```

To be portable, end the kernel, do the host's work, and start another.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.directives.reverse_offload_requires import may_be_required
from compiler_core.openmp.loops import constant_argument
from compiler_core.openmp.regions import ancestor_clause, device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.program import unit_typer

_MESSAGE = (
    "reverse offload: this region runs on the host while the device waits; "
    "most compilers reject it, or run the whole program on the host"
)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for construct in device_constructs(db, unit):
        clause = ancestor_clause(construct.directive)
        if clause and construct.is_region and may_be_required(db, unit):
            outer = construct.enclosing
            related = ((outer.name_loc, "this kernel waits for it"),) if outer else ()
            if constant_argument(unit_typer(db, unit), clause.args[0]) in (1, None):
                yield Finding(Loc(unit, construct.index, clause.start, clause.end), _MESSAGE, related)
