"""A pointer component that a kernel uses, although only the structure around it is mapped.

Mapping a structure copies the pointer and not what it points to, so the device follows a host address.

```fortran
program example
  type field
    real, pointer :: v(:)
  end type
  type(field) :: f
  allocate(f%v(10))
  !$omp target map(f)
  f%v(1) = 0  ! expect: unmapped-component
  !$omp end target
end program
```

Map the component too, as in `map(f, f%v)`, or declare a mapper for the type.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    at,
    finding,
    mistakes,
    spelt_item,
    touch_at,
)
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_clause


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "unmapped-component"):
        anchor, use = at(db, mistake.site), touch_at(mistake.site)
        message = (
            f"`{anchor.name}` is a pointer, and mapping `{use.access.place.root.name}` does not map what it "
            f"points to, so the device follows a host address; map `{anchor.name}` as well"
        )
        if use.construct:
            item, kernel = spelt_item(db, mistake, mistake.site), use.construct.loc
            remedy = add_clause(kernel, f"map(tofrom: `{item}`)", is_safe=False) if item else None
            found = finding(db, mistake, anchor, message, ((kernel, "no clause here maps it"),), remedy)
            yield replace(found, once=f"{kernel} {anchor.name}")
