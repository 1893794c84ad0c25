"""A file, a statement, a nesting or a constant that is too large to analyse. The message names the limit.

```fortran
program example
  integer, parameter :: n = 2**(10**9)  ! expect: limit-exceeded
end program
```

Make it smaller, or add the file to `exclude` in `omp-lsp.toml`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.sema.fold import POWER_TOO_LARGE
from compiler_core.sema.program import unit_typer
from compiler_core.sema.references import references
from compiler_core.syntax.expressions import Chain
from compiler_core.syntax.parser import parse
from compiler_core.syntax.tree import walk

# Giving every statement its types would cost more than all the other rules on Fortran together.
_SUSPECT_POWER = regex(
    r"(?<![\w.])\d++(?:_\w++)?\s*+\*\*(?!\s*\d{1,2}(?![\d*]))"  # Of a number, unless plainly small.
    r"|\*\*\s*+\(?\s*+(?:\d{3}|\d++\s*+\*\*)"  # With a large exponent.
)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    """The other limits are met while reading."""
    suspects = {
        index: statement
        for index, statement in unit_statements(db, unit).numbered()
        if "**" in statement.text and _SUSPECT_POWER.search(statement.text)
    }
    if not suspects:
        return
    typer = unit_typer(db, unit)
    scopes = {reference.statement: reference.scope for reference in references(db, unit)}
    for index, statement in suspects.items():
        here = typer.within(scopes.get(index, typer.scope))
        powers = (
            part for part in walk(parse(statement)) if isinstance(part, Chain) and "**" in part.operators
        )
        if power := next((chain for chain in powers if here.expr(chain) == POWER_TOO_LARGE), None):
            yield Finding(Loc(unit, index, power.start, power.end), POWER_TOO_LARGE.type.reason)
