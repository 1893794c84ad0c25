"""A statement or directive that does not parse, or a construct that is not closed.

Compilers reject the file. Everything else in it is still analysed. When a `#include` file is missing, a
statement that seems to use one of its macros is not reported. Nor is one that ends in lines that the
preprocessor skips.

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
from compiler_core.checks.rules.fortran.undefined_macro import macros_in
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.project import limits
from compiler_core.query import Database
from compiler_core.rewrite.remedies import Change, Remedy
from compiler_core.sema.program import missing_header
from compiler_core.source.macros import looks_like_macro
from compiler_core.source.reader import statements_cut_short
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement

_MOST_JOINED = 8
_CONTINUES = "this goes on with the directive before it"
# Strings, dotted operators and numbers are matched only to pass over them.
_WORD = regex(r"""(?:'[^']*'|"[^"]*"|\.\w+\.|\d\w*)|([A-Za-z]\w*)""")


def _may_use_unseen_macro(db: Database, unit: UnitId, index: int) -> bool:
    statement = unit_statements(db, unit)[index]
    bad = parse(statement)
    if not isinstance(bad, BadStatement) or bad.code != "syntax-error":
        return False
    if statement in statements_cut_short(db, unit.path):
        return True
    if not missing_header(db, unit.path):
        return False
    words = list(filter(None, _WORD.findall(statement.text)))
    # As in `PetscInt i` or `real_t x`.
    if bad.role == "unknown" and words and (not words[0].islower() or "_" in words[0]):
        return True
    return any(looks_like_macro(word, statement.text) or (word.isupper() and "_" in word) for word in words)


def _lost_continuation(db: Database, unit: UnitId, index: int) -> tuple[int, Finding] | None:
    """For a directive that parses as the rest of those above it, with the index of the first of them."""
    statements, start = unit_statements(db, unit), index
    last = statements[index]
    text = last.text
    for _ in range(_MOST_JOINED if last.kind == "omp" and text else 0):
        start = statements.before(start)
        if start >= index or statements[start].kind != "omp":
            return None
        text = f"{statements[start].text} {text}"
        if isinstance(parse(last._replace(text=text)), Directive):
            if last.fixed:
                return start, Finding(Loc(unit, index), f"{_CONTINUES}, but lacks its `&` in column 6")
            above = statements.before(index)
            line = statements[above].text
            added = Change("replace", Loc(unit, above, len(line) - 1, len(line)), f"`{line[-1:]}` &")
            remedy = Remedy("Add & to the line before", (added,)) if line else None
            message = f"{_CONTINUES}, but the line above lacks its `&`"
            return start, Finding(Loc(unit, index), message, remedy=remedy)
    return None


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    problems, statements = unit_tree(db, unit).problems[: 2 * limits.DIAGNOSTICS], unit_statements(db, unit)
    bad = {
        problem.index for problem in problems if isinstance(parse(statements[problem.index]), BadStatement)
    }
    lost = {index: found for index in sorted(bad) if (found := _lost_continuation(db, unit, index))}
    yield from (finding for _, finding in lost.values())
    for problem in problems:
        if any(start <= problem.index <= index for index, (start, _) in lost.items()):
            continue
        if not macros_in(db, unit, problem.index) and not _may_use_unseen_macro(db, unit, problem.index):
            yield Finding(
                Loc(unit, problem.index, problem.start, problem.end), problem.message, code=problem.code
            )
