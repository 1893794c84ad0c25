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

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.stories import faults, spelt_item, told
from compiler_core.flow.mapping.events import Touch
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_clause


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for fault in faults(db, unit, "unmapped-component"):
        use = fault.event
        assert isinstance(use, Touch) and use.kernel
        message = (
            f"`{fault.place}` is a pointer, and mapping `{fault.place.root.name}` does not map what "
            "it points to, "
            f"so the device follows a host address; map `{fault.place}` as well"
        )
        item, kernel = spelt_item(db, fault, use), use.kernel[0]
        remedy = add_clause(kernel, f"map(tofrom: `{item}`)", is_safe=False) if item else None
        yield told(db, fault, use, message, ((kernel, "no clause here maps it"),), remedy=remedy)
