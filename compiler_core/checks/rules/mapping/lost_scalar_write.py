"""A scalar that a kernel writes, and that is read afterwards, but that no clause maps.

A scalar is `firstprivate` by default, even inside a `target data` region that maps it. The kernel changes
its own copy, and the host keeps the old value.

```fortran
subroutine example(a, first)
  real, intent(in) :: a(10)
  real, intent(out) :: first
  !$omp target map(to: a)
  first = a(1)  ! expect: lost-scalar-write
  !$omp end target
end subroutine
```

Map it with `map(tofrom: first)`, or name it in a `reduction` if many threads contribute to it. A sum that
lacks its `reduction` is reported only as `missing-reduction`, unless that rule is off.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.checks.findings import Finding, local_name
from compiler_core.checks.rules.mapping.wording import (
    at,
    finding,
    mistakes,
    touch_at,
)
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.races import Race, unit_races
from compiler_core.pft.nodes import UnitId
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.rewrite.remedies import add_clause


def _kernel_of(race: Race) -> int | None:
    return race.write.context[0].index if isinstance(race.write.context[0], Region) else None


@query
def _reports_reductions(db: Database, path: Path) -> bool:
    return bool(file_settings(db, path).severity("missing-reduction"))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for mistake in mistakes(db, unit, "lost-scalar-write"):
        assert mistake.gap
        write = touch_at(mistake.gap.cause)
        assert write.construct
        name, kernel = local_name(db, write.access), write.construct.loc
        on_it = (
            race for race in unit_races(db, kernel.unit) if race.write.access.place == write.access.place
        )
        races = [race for race in on_it if _kernel_of(race) == kernel.index]
        if any(race.kind == "reduction" for race in races) and _reports_reductions(db, kernel.unit.path):
            continue  # One clause mends both, and that rule's fix adds it.
        clause = f"map({'always, ' * bool(mistake.mapped)}tofrom: `{name}`)"
        advice = f"`{clause.replace('`', '')}`"
        if any(race.operator for race in races):
            advice = "a `reduction` clause"
        elif races:
            advice += ", and mend the race on it too"
        message = (
            f"`{name}` is firstprivate in this kernel, as scalars are by default, so the value written here "
            f"is lost and what follows sees the old one; add {advice}"
        )
        notes = [(kernel, f"no clause here maps `{name}`")]
        notes += [(mistake.where, "the caller gets the old value")] if mistake.where else []
        remedy = None if races else add_clause(kernel, clause, is_safe=not mistake.mapped)
        yield finding(db, mistake, at(db, mistake.gap.cause), message, tuple(notes), remedy)
