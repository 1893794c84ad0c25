"""`device(ancestor: 1)` in a program unit that does not have `requires reverse_offload`.

OpenMP demands the directive, so compilers reject the file.

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target
  !$omp target device(ancestor: 1)  ! expect: reverse-offload-requires
  a = 0
  !$omp end target
  !$omp end target
end subroutine
```

Add `!$omp requires reverse_offload` to the declarations of the program unit, or of a module that it uses.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.openmp.regions import ancestor_clause, device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units
from compiler_core.pft.units import specification
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Remedy, add_directive
from compiler_core.sema.program import UNSEEN_REQUIREMENTS, unit_scope
from compiler_core.syntax.declarations import Implicit, ImplicitNone, Import, Use

_MESSAGE = (
    "`device(ancestor: ...)` needs `!$omp requires reverse_offload`; "
    "add it to the specification part of this program unit"
)


def may_be_required(db: Database, unit: UnitId) -> bool:
    """The directive counts anywhere in the program unit, and may be in what cannot be seen of it."""
    family = (other for other in file_units(db, unit.path) if other.names[0] == unit.names[0])
    scopes = (unit_scope(db, member) for member in (unit, *family))
    return any(
        scope.requirements & {"reverse_offload", UNSEEN_REQUIREMENTS}
        or any(unseen.may_redeclare for unseen in scope.unseen)
        for scope in scopes
    )


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for construct in device_constructs(db, unit):
        clause = ancestor_clause(construct.directive)
        if clause and construct.is_region and not may_be_required(db, unit):
            yield Finding(
                Loc(unit, construct.index, clause.start, clause.end), _MESSAGE, remedy=_remedy(db, unit)
            )


def _remedy(db: Database, unit: UnitId) -> Remedy | None:
    """The directive goes in the program unit, after its `use` and `implicit` statements."""
    top = UnitId(unit.path, unit.names[:1], unit.ordinals[:1])
    found = specification(db, top)
    leading = [
        declaration.index
        for declaration in found.declarations
        if isinstance(declaration.stmt, Use | Import | Implicit | ImplicitNone)
    ]
    if not leading and found.header is None:
        return None
    return add_directive(Loc(top, max(leading, default=0)), "requires reverse_offload", after=True)
