"""A statement or directive that does not parse, or a construct that is not closed.

Compilers reject the file. Everything else in it is still analysed.

```fortran
program example
  integer :: a(10)
  a(1 = 0  ! expect: syntax-error
end program
```

Correct the statement as the message says.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.undefined_macro import macros_in
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for problem in unit_tree(db, unit).problems:
        if not macros_in(db, unit, problem.index):
            yield Finding(
                Loc(unit, problem.index, problem.start, problem.end), problem.message, code=problem.code
            )
