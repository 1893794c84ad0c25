"""A place where the rules lost track of mapped data, or did not look for races in a kernel.

It is reported only by `omp-lsp check --unchecked`. Mistakes in what it names may go unreported.

```fortran
program example
  real :: a(10)
  !$omp target data map(a)
  call solve_in_c(a)  ! expect: not-checked
  !$omp end target data
end program
```

Add the missing source to the workspace, or a stub of the procedure that reads and writes what the real one
does. [The analysis of mapped data](data-analysis.md) lists the causes.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.checks.findings import Finding
from compiler_core.flow.mapping.coverage import coverage
from compiler_core.flow.parallel.races import unchecked_kernels
from compiler_core.pft.location import Loc
from compiler_core.pft.outline import file_units
from compiler_core.query import Database

_MOST_NAMES = 3


def check_file(db: Database, path: Path) -> Iterator[Finding]:
    for unit in file_units(db, path):
        yield from (Finding(loc, reason, code="not-checked") for loc, reason in unchecked_kernels(db, unit))
    names: dict[tuple[Loc, str], dict[str, None]] = {}
    for loc, name, reason in coverage(db, path).losses:
        names.setdefault((loc, reason), {})[f"`{name}`"] = None
    for (loc, reason), found in names.items():
        first, *others = sorted(found)
        rest = ", ".join(others[:_MOST_NAMES]) + f" and {len(others) - _MOST_NAMES} more" * (
            len(others) > _MOST_NAMES
        )
        message = f"{first} {reason}, so its copies are not fully checked"
        yield Finding(loc, message + f"; the same goes for {rest}" * bool(others), code="not-checked")
