"""A feature that one of the project's `compilers` lacks, or that is newer than its stated `openmp_version`.

The first is a warning: that compiler rejects the file, or its manual says that the feature is not supported.
The second is a hint, once in each file. Without either setting the rule says nothing.

```toml
compilers = ["gfortran-12", "flang-22"]
```

```fortran
subroutine example(a)
  real :: a(10)
  !$omp target map(present, tofrom: a)  ! expect: compiler-support
  a = 0
  !$omp end target
end subroutine
```

Write it another way, or keep it from that compiler with `#if`. Only the macros of the first compiler are
predefined, so to test for another, give each compiler a named configuration.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.checks.findings import Finding
from compiler_core.checks.structure import DirectiveSite, at_directives, declarative_directives
from compiler_core.openmp.leaves import base_name
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import Simple, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Variable
from compiler_core.spec.clauses import CLAUSES
from compiler_core.spec.compilers import COMPILERS
from compiler_core.spec.features import ALLOCATABLE_COMPONENTS, SINCE
from compiler_core.syntax.directives import Clause, Directive, Word
from compiler_core.syntax.parser import parse


@query
def _demands(db: Database, path: Path) -> tuple[tuple[str, ...], str | None]:
    settings = file_settings(db, path)
    return settings.compilers, settings.openmp_version if settings.is_version_stated else None


def _clause_features(site: DirectiveSite, clause: Clause) -> Iterator[tuple[str, Loc, str]]:
    name, place = clause.name, site.at(clause)
    yield f"{name} clause", place, f"the `{name}` clause"
    takers = CLAUSES[name].leaves.intersection(site.directive.leaves)
    if len(takers) == 1:
        [leaf] = takers
        yield f"{name} on {leaf}", place, f"`{name}` on `{leaf}`"
    for part in (*clause.modifiers, *clause.args):
        if isinstance(part, Word):
            yield f"{part.text} in {name}", site.at(part), f"`{part.text}` in `{name}`"
    for item in clause.args if name == "map" and site.directive.name != "declare mapper" else ():
        mapped = site.typer.scope.lookup(base_name(item) or "")
        if (
            isinstance(mapped, Variable)
            and not mapped.type.polymorphic
            and site.typer.has_allocatable_components(mapped.type)
        ):
            what = f"mapping `{mapped.name}` or a part of it, since its type has allocatable components"
            yield ALLOCATABLE_COMPONENTS, site.at(item), what


def features(site: DirectiveSite) -> Iterator[tuple[str, Loc, str]]:
    """Each by its name in the tables, with its place and the words for it. The most general come first."""
    for name in dict.fromkeys((*site.directive.leaves, site.directive.name)):
        yield name, site.at(), f"the `{name}` directive"
    for clause in site.directive.clauses:
        yield from _clause_features(site, clause)


def _findings(db: Database, site: DirectiveSite) -> Iterator[Finding]:
    """At most one for each compiler, and one for the version, since a directive's parts go together."""
    compilers, version = _demands(db, site.unit.path)
    for feature, loc, what in features(site):
        if lacking := [name for name in compilers if feature in COMPILERS[name].lacks]:
            compilers = tuple(name for name in compilers if name not in lacking)
            named = (
                f"{name} (by {source})" if (source := COMPILERS[name].source) else name for name in lacking
            )
            verb = "do" if lacking[1:] else "does"
            yield Finding(loc, f"{' and '.join(named)} {verb} not support {what}")
        elif version and SINCE.get(feature, version) > version:
            message = f"OpenMP {version} lacks {what}; that came with {SINCE[feature]}"
            version = None
            yield Finding(loc, message, once=feature, is_hint=True)


def _metadirectives(db: Database, unit: UnitId) -> Iterator[DirectiveSite]:
    """The tree may hold only the variant that one stands for."""
    statements = unit_statements(db, unit)
    for index, statement in zip(statements.indices, statements, strict=True):
        written = parse(statement) if statement.kind == "omp" else None
        if isinstance(written, Directive) and written.name.endswith("metadirective") and not written.is_end:
            yield DirectiveSite(unit, Simple(index, None, written), written, (), unit_typer(db, unit))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    if any(_demands(db, unit.path)):
        for site in (*_metadirectives(db, unit), *declarative_directives(db, unit)):
            yield from _findings(db, site)
        yield from at_directives(db, unit, _findings)
