"""A macro that is not defined. Standard Fortran has no other words that start with an underscore.

The build probably defines it with `-D`. Until omp-lsp knows its value, whatever depends on it is not checked.

```fortran
program example
  integer, parameter :: n = _NX  ! expect: undefined-macro
end program
```

Add it to `extra_defines` in `omp-lsp.toml`, or pass `-D` on the command line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import compress

from compiler_core.checks.findings import Finding
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.sema.program import missing_header, unit_scope
from compiler_core.sema.symbols import Unknown
from compiler_core.source.macros import how_to_define
from compiler_core.syntax.declarations import Header
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import Call, End

# A string is matched only to pass over it. After a dot or a quote, an underscore starts a kind.
_MACRO = regex(r"""'[^']*'|"[^"]*"|(?<![\w$.'"])(_\w*[A-Za-z]\w*)""")
_FIRST_UNDERSCORE = regex(r"_(?<!\w_)")


def macros_in(db: Database, unit: UnitId, index: int) -> list[re.Match[str]]:
    statement = unit_statements(db, unit)[index]
    found = (match for match in _MACRO.finditer(statement.text) if match[1])
    # In fixed form a blank may stand inside a name.
    return [
        match
        for match in found
        if not (statement.fixed and statement.text[: match.start()].rstrip()[-1:].isalnum())
    ]


def _is_a_name(db: Database, unit: UnitId, index: int, word: str) -> bool:
    """Flang lets a name start with an underscore."""
    match parse(unit_statements(db, unit)[index]):
        case Call(Name(name)) | Header(name=Name(name)) | End(name=name) if name == word:
            return True
    return not isinstance(unit_scope(db, unit).resolve(word), Unknown)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    statements = unit_statements(db, unit)
    for index in compress(
        statements.indices, [_FIRST_UNDERSCORE.search(statement.text) for statement in statements]
    ):
        for macro in macros_in(db, unit, index):
            if not missing_header(db, unit.path) and not _is_a_name(db, unit, index, macro[1].lower()):
                name = macro[1]
                message = f"the macro `{name}` is not defined; {how_to_define(name)}"
                yield Finding(Loc(unit, index, *macro.span()), message, once=name)
