"""A local variable that is still mapped when its procedure returns.

The device's memory leaks, and whatever next takes the variable's address appears to be present already.

```fortran
subroutine example()
  real :: work(100)
  !$omp target enter data map(alloc: work)  ! expect: unbalanced-map
end subroutine
```

Put `!$omp target exit data map(delete: work)` on every way out, or use a `target data` region.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.mapping.wording import (
    finding,
    in_file_of,
    mistakes,
    transfer_at,
)
from compiler_core.pft.location import spelling
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_directive


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "unbalanced-map"):
        assert mistake.where
        anchor = in_file_of(db, mistake.site, mistake.where)
        name = mistake.site.calls[0].name if mistake.site.calls else ""
        message = (
            f"`{name or anchor.name}` is still mapped when `{unit.name}` returns and it ceases to exist, so "
            "the next variable at its address will find this copy; add `target exit data`"
        )
        tree, item, remedy = unit_tree(db, unit), transfer_at(mistake.site).access, None
        is_last = mistake.where.index == tree.last and not contained(db, unit) and tree.end_label is None
        if is_last and not mistake.site.calls and item.place.root.owner.construct is None:
            remedy = add_directive(mistake.where, f"target exit data map(delete: `{spelling(db, item.loc)}`)")
        yield finding(db, mistake, anchor, message, ((mistake.where, "the procedure returns here"),), remedy)
