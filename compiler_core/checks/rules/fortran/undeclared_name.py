"""A name that nothing declares, where `implicit none` applies, or a derived type that nothing defines.

Compilers reject the file. The rule is silent wherever a module or included file that was not found, or a
declaration that does not parse, could supply the name.

```fortran
subroutine example(a, total)
  implicit none
  real :: a(10), total
  !$omp target map(to: a) map(from: totl)  ! expect: undeclared-name
  total = sum(a)
  !$omp end target
end subroutine
```

Correct the spelling, declare the name, or `use` the module that has it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice

from compiler_core.checks.findings import Finding
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import Specification, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import specification, unit_tree
from compiler_core.project import limits
from compiler_core.query import Database
from compiler_core.sema.constructs import gathered
from compiler_core.sema.entities import untyped
from compiler_core.sema.mentions import Mention, Statement, first_mentions
from compiler_core.sema.program import missing_header, unit_typer
from compiler_core.sema.references import Reference, declared_references, references_of
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Constant, Symbol, Unknown, Variable
from compiler_core.sema.typer import Typer
from compiler_core.source.macros import how_to_define, looks_like_macro
from compiler_core.spec.extensions import VENDOR_FUNCTIONS
from compiler_core.spec.intrinsics import FUNCTIONS

_MOST_SUGGESTIONS = 20
"""In one procedure. Each compares the name with up to `_MOST_COMPARED` others, which is slow."""
_MOST_COMPARED = 100


def _has_no_type(mention: Mention, symbol: Symbol) -> bool:
    if isinstance(symbol, Constant):
        return not symbol.value.type.is_known and symbol.value.type == untyped(symbol.name)
    if not isinstance(symbol, Variable) or symbol.type.is_known or symbol.type != untyped(symbol.name):
        return False
    return mention.role in ("value", "applied")


def _is_undeclared(mention: Mention, scope: Scope) -> bool:
    name = mention.name.id
    if name.startswith(("_", "/")):
        return False
    if (declared := scope.lookup(name)) is not None:
        return _has_no_type(mention, declared)
    if mention.role == "applied" and (name in FUNCTIONS or name in VENDOR_FUNCTIONS):
        return False
    if mention.role == "type":
        return scope.unseen_for(name) is None
    symbol = scope.resolve(name)
    return isinstance(symbol, Unknown) and symbol.undeclared


def _nearest(mention: Mention, scope: Scope) -> str | None:
    name = mention.name.id
    known = {*scope.visible_names(), *(FUNCTIONS if mention.role == "applied" else ())}
    start, end = name[:2], name[-2:]
    alike = [candidate for candidate in known if candidate.startswith(start) or candidate.endswith(end)]
    similar = sorted(candidate for candidate in alike if abs(len(candidate) - len(name)) <= 2)
    middle = bisect_left(similar, name)
    nearby = similar[max(middle - _MOST_COMPARED // 2, 0) :][:_MOST_COMPARED]
    return next(iter(get_close_matches(name, nearby, n=1, cutoff=0.74)), None)


def _message(mention: Mention, scope: Scope, statement: str, suggests: bool) -> str:
    written = "".join(statement[mention.name.start : mention.name.end].split())
    if scope.lookup(mention.name.id):
        return f"`{written}` has no type, and `implicit none` applies; declare its type"
    problem = f"`{written}` is not declared"
    if suggests and (nearest := _nearest(mention, scope)):
        return f"{problem}; did you mean `{nearest}`?"
    if looks_like_macro(written, statement):
        return f"{problem}; if it is a macro, {how_to_define(written)}"
    return f"{problem}; declare it, or `use` the module that has it"


def _notable(found: Iterable[Reference]) -> list[Reference]:
    return [use for use in found if use.mention.role == "called" or _is_undeclared(use.mention, use.scope)]


def _notable_in(node: Statement, typer: Typer) -> list[Reference]:
    return _notable(references_of(node, typer, first_mentions))


def _notable_among_declarations(typer: Typer, declarations: Specification) -> list[Reference]:
    return _notable(declared_references(typer, declarations))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    typer = unit_typer(db, unit)
    declared = db.kept(None, _notable_among_declarations, typer, specification(db, unit))
    first: dict[str, Reference] = {}
    subroutines = set()
    for use in (*declared, *gathered(typer, unit_tree(db, unit).body, _notable_in)):
        if use.mention.role == "called":
            subroutines.add(use.mention.name.id)
        else:
            first.setdefault(use.mention.name.id, use)
    for number, (index, mention, scope) in enumerate(islice(first.values(), 2 * limits.DIAGNOSTICS)):
        if mention.name.id not in subroutines and not missing_header(db, unit.path):
            message = _message(
                mention, scope, unit_statements(db, unit)[index].text, number < _MOST_SUGGESTIONS
            )
            yield Finding(Loc(unit, index, mention.name.start, mention.name.end), message)
