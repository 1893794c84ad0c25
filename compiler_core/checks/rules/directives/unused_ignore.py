"""An `ignore` comment that names no diagnostic code, or that silences nothing.

A misspelt code leaves its finding in place. A comment that has outlived its finding would hide the next one.
The second is not reported where the finding may only be out of sight: if its rule is off, or the file has
errors, lacks a module, has target directives that are switched off, or is included by another.

```fortran
subroutine example(a)
  real :: a(10)
  a = 0  ! omp-lsp: ignore[data-race]  ! expect: unused-ignore
end subroutine
```

Correct the code, or remove the comment.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from compiler_core.project.index import may_be_included
from compiler_core.query import Database
from compiler_core.results import Diagnostic, Edit, Fix
from compiler_core.sema.missing import lacks
from compiler_core.source.file import SourceFile
from compiler_core.source.inactive import inactive_lines
from compiler_core.spec.codes import DEFAULT_SEVERITY

CODE = "unused-ignore"

_ON_DEMAND = (CODE, "not-checked")
_HIDE_OTHERS = ("syntax-error", "undefined-macro", "undeclared-name", "limit-exceeded", "internal-error")


def _is_all_seen(db: Database, source: SourceFile, found: Collection[Diagnostic]) -> bool:
    hiding = (other for other in found if other.code in _HIDE_OTHERS)
    return not (
        any(not source.ignored(other.span.line, other.code) for other in hiding)
        or source.scanned.hidden_targets.items
        or any(lack.kind != "chosen" for lack in lacks(db, source.path))
        or may_be_included(db, source.path)
    )


def check_file(
    db: Database, source: SourceFile, found: Collection[Diagnostic] | None
) -> Iterator[Diagnostic]:
    """`found` is what the other rules report before comments apply, or None if that is not all known yet."""
    idle = []
    for span, code in source.ignored_codes():
        if code not in DEFAULT_SEVERITY:
            close = get_close_matches(code, DEFAULT_SEVERITY, n=1)
            message = f"there is no diagnostic `{code}`" + "".join(
                f"; did you mean `{name}`?" for name in close
            )
            fix = Fix(f"Write {close[0]}", (Edit(span, close[0]),), is_safe=False) if close else None
            yield Diagnostic(span, "hint", CODE, message, fix=fix)
        elif code not in _ON_DEMAND and source.context.settings.severity(code):
            idle.append((span, code))
    if not idle or found is None:
        return
    own = (other for other in found if other.span.path == source.path)
    used = {(line, other.code) for other in own for line in source.ignored(other.span.line, other.code)}
    idle = [(span, code) for span, code in idle if (span.line, code) not in used]
    for span, code in idle if idle and _is_all_seen(db, source, found) else ():
        if not any(span.line in skipped for skipped in inactive_lines(db, source.path)):
            yield Diagnostic(span, "hint", CODE, f"there is no `{code}` finding here to ignore; remove it")
