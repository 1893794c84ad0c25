"""A saved local variable that a device procedure writes.

An initial value in a declaration implies `save`. All threads then share one variable, and it is not set
again at each call.

```fortran
integer function example(x)
  !$omp declare target
  integer :: x
  integer :: total = 0  ! expect: device-saved-local
  total = total + x
  example = total
end function
```

Declare the variable without a value, and assign the value in a statement.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.device_code.search import in_reached_code, per_kernel
from compiler_core.checks.structure import declaration_of
from compiler_core.flow.access import tree
from compiler_core.flow.access.collecting import ONE_AT_A_TIME
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.tree import Visit
from compiler_core.flow.parallel.reach import Reached
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database


@per_kernel
def _saved_locals(db: Database, reached: Reached, visits: list[Visit]) -> Iterator[Finding]:
    if not reached.is_parallel or not reached.is_whole:
        return
    seen = set()
    for step, _, context in visits:
        for access in accesses(db, reached.unit, step):
            root = access.place.root
            is_saved = (
                root.owner.unit == reached.unit and root.attributes & {"save", "data"} and not root.common
            )
            is_meant = root.attributes & {"declare target", "threadprivate"} or tree.is_within(
                context, *ONE_AT_A_TIME
            )
            if is_saved and access.mode == "write" and not is_meant and root not in seen:
                seen.add(root)
                why = "its initial value makes it saved" if root.initial else "it is saved"
                message = (
                    f"all threads share `{root.name}`, because {why}, and they write it at once; "
                    "make it an ordinary local, and set it in a statement"
                )
                where = declaration_of(db, reached.unit, root.name) or access.loc
                yield Finding(where, message, ((access.loc, f"`{root.name}` is written here"),))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return in_reached_code(db, unit, _saved_locals)
