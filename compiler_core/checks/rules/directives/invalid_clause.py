"""A clause that its directive does not take, that is repeated or missing, or whose argument OpenMP forbids.

Compilers reject the file.

```fortran
subroutine example(w)
  real :: w(10)
  !$omp target enter data map(from: w)  ! expect: invalid-clause
end subroutine
```

Correct the clause as the message says.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.directives.clause_items import Problem, item_problems
from compiler_core.checks.structure import DirectiveSite, assigned, at_directives, declarative_directives
from compiler_core.openmp.leaves import words
from compiler_core.openmp.loops import constant_argument
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import OmpConstruct, UnitId
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.sema.constructs import gathered
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.source.reader import source_file
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.spec.restrictions import (
    ALL_MAP_TYPES,
    EXCLUSIVE,
    MAP_TYPES,
    ON_END,
    ONCE,
    QUALIFIED,
    takes,
)
from compiler_core.syntax.directives import Clause
from compiler_core.syntax.expressions import Name

_POSITIVE = (
    "collapse",
    "grainsize",
    "num_tasks",
    "num_teams",
    "num_threads",
    "safelen",
    "simdlen",
    "thread_limit",
)
_NEEDED: dict[DirectiveName, tuple[ClauseName, ...]] = {
    "target data": ("map", "use_device_ptr", "use_device_addr"),
    "target enter data": ("map",),
    "target exit data": ("map",),
    "target update": ("to", "from"),
    "tile": ("sizes",),
}


def _clause_problem(site: DirectiveSite, clause: Clause) -> str | None:
    directive, name, modifiers = site.directive, clause.name, words(clause.modifiers)
    if not takes(directive.leaves, name):
        return f"`{directive.name}` does not take `{name}`"
    if name == "if" and modifiers and modifiers[0] in DIRECTIVES and modifiers[0] not in directive.leaves:
        return f"`{modifiers[0]}` is no part of `{directive.name}`"
    allowed = MAP_TYPES.get(directive.leaves[0], ())
    wrong = [modifier for modifier in modifiers if modifier in ALL_MAP_TYPES and modifier not in allowed]
    if name == "map" and allowed and wrong:
        # Where data moves one way, `tofrom` is allowed but is no help.
        is_one_way = directive.leaves[0] in ("target enter data", "target exit data")
        choices = ", ".join(
            f"`{map_type}`" for map_type in allowed if not (is_one_way and map_type == "tofrom")
        )
        return f"`{directive.leaves[0]}` does not take the map type `{wrong[0]}`; it takes {choices}"
    value = (
        constant_argument(site.typer, clause.args[-1])
        if clause.args and name in (*_POSITIVE, "schedule", "dist_schedule")
        else None
    )
    if value is not None and value < 1:
        return f"`{name}` needs a positive value, and this is {value}"
    depth = clause.args[0] if name == "collapse" else None
    if isinstance(depth, Name) and isinstance(site.typer.scope.lookup(depth.id), Variable):
        return "`collapse` needs a constant"
    if name == "schedule" and len(clause.args) > 1 and words(clause.args)[0] in ("auto", "runtime"):
        return f"the schedule `{words(clause.args)[0]}` takes no chunk size"
    return None


@query
def _lacks_lines(db: Database, path: Path) -> bool:
    """A clause may be on a continuation line that could not be read."""
    return bool(source_file(db, path).diagnostics)


def _directive_problems(db: Database, site: DirectiveSite) -> Iterator[Problem]:
    directive, node = site.directive, site.node
    seen = set()
    for clause in directive.clauses:
        key = clause.name, tuple(words(clause.modifiers)) if clause.name in QUALIFIED else ()
        problem = f"`{clause.name}` may be given only once" if key in seen and clause.name in ONCE else None
        if problem := problem or _clause_problem(site, clause):
            yield site.at(clause), problem
        seen.add(key)
    for clause in node.end.clauses if isinstance(node, OmpConstruct) and node.end else ():
        if clause.name not in ON_END:
            assert isinstance(node, OmpConstruct)
            yield (
                Loc(site.unit, node.last, clause.start, clause.end),
                f"an end directive does not take `{clause.name}`",
            )
    for first, second in EXCLUSIVE:
        if directive.clause(first) and (other := directive.clause(second)):
            yield site.at(other), f"`{first}` and `{second}` exclude each other"
    needed = _NEEDED.get(directive.leaves[0], ()) if len(directive.leaves) == 1 else ()
    if needed and not any(map(directive.clause, needed)) and not _lacks_lines(db, site.unit.path):
        yield site.at(), f"`{directive.name}` needs a {' or '.join(f'`{name}`' for name in needed)} clause"
    lengths = (directive.clause("simdlen"), directive.clause("safelen"))
    wanted, safe = (constant_argument(site.typer, clause.args[0]) if clause else None for clause in lengths)
    if wanted and safe and wanted > safe:
        yield site.at(lengths[0]), "`simdlen` may not exceed `safelen`"


@query
def _is_assigned(db: Database, key: tuple[UnitId, str]) -> bool:
    unit, wanted = key
    return any(
        name == wanted for name, _ in gathered(unit_typer(db, unit), unit_tree(db, unit).body, assigned)
    )


def _name_problems(db: Database, site: DirectiveSite) -> Iterator[Problem]:
    scope, directive = site.typer.scope, site.directive
    copied = (item for clause in directive.clauses if clause.name == "copyin" for item in clause.args)
    for item in (*copied, *(directive.args if directive.name == "threadprivate" else ())):
        is_block = isinstance(item, Name) and item.id.startswith("/") and not scope.unseen
        if (
            is_block
            and isinstance(item, Name)
            and item.id.strip("/") not in scope.commons
            and scope.owner.construct is None
        ):
            yield site.at(item), f"the common block `{item.id}` must be declared in this procedure itself"
    for clause in (candidate for candidate in directive.clauses if candidate.name == "reduction"):
        operator = "".join(words(clause.modifiers)[-1:])
        is_named = operator.isalpha() and scope.lookup(f"reduction({operator})") is None
        if is_named and _is_assigned(db, (site.unit, operator)):
            yield site.at(clause), f"`{operator}` is a variable here, so it does not name a reduction"


def _findings(db: Database, site: DirectiveSite) -> Iterator[Finding]:
    problems = *_directive_problems(db, site), *item_problems(site), *_name_problems(db, site)
    return (Finding(loc, message) for loc, message in problems)


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for site in declarative_directives(db, unit):
        yield from _findings(db, site)
    yield from at_directives(db, unit, _findings)
