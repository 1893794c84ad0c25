"""A `device(ancestor: ...)` region that breaks OpenMP's restrictions (OpenMP 5.2, section 13.8).

The ancestor must be 1. The only other clauses are `map`, `defaultmap`, `private` and `firstprivate`, and the
region may hold no OpenMP construct and call no OpenMP routine.

```fortran
subroutine example(x)
  !$omp requires reverse_offload
  integer :: x
  !$omp target map(x)
  !$omp target device(ancestor: 2) map(always, tofrom: x)  ! expect: reverse-offload-restriction
  x = 2*x
  !$omp end target
  !$omp end target
end subroutine
```

Keep the region to plain Fortran, or end the kernel and do the work on the host.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding, through
from compiler_core.checks.structure import directives
from compiler_core.flow.access import tree
from compiler_core.flow.access.effects import effects_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.openmp.loops import constant_argument
from compiler_core.openmp.regions import ancestor_clause, device_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database

_ALLOWED = ("device", "map", "defaultmap", "private", "firstprivate")


def _inside(db: Database, region: tree.Region) -> Iterator[tuple[list[Loc], str]]:
    for node, context in tree.walk(region.body):
        if isinstance(node, tree.Region) and not any(isinstance(frame, tree.Region) for frame in context):
            yield [node.loc], f"`{node.directive.name}`"
        for call in node.events if isinstance(node, tree.Step) else ():
            if isinstance(call, tree.Invocation):
                called = effects_of(db, call.loc.unit, call)
                if call.name.startswith("omp_") and not called:
                    yield [call.loc], f"`{call.name}`"
                elif called and (inner := next(directives(db, called.unit), None)):
                    yield [call.loc, inner.at()], f"`{inner.directive.name}`"
                elif called and (
                    called.summary.leaves
                    or any(routine.startswith("omp_") for routine in called.summary.routines)
                ):
                    yield [call.loc], f"`{call.name}`, which uses OpenMP,"


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    if not any(ancestor_clause(construct.directive) for construct in device_constructs(db, unit)):
        return
    regions = {region.index: region for region, _ in unit_flow(db, unit).regions}
    for site in directives(db, unit):
        ancestor = ancestor_clause(site.directive)
        if ancestor is None:
            continue
        if site.directive.name != "target":
            yield Finding(
                site.at(ancestor),
                f"only a plain `target` takes `ancestor`, and not `{site.directive.name}`",
            )
            continue
        if constant_argument(site.typer, ancestor.args[0]) not in (1, None):
            yield Finding(site.at(ancestor), "the only ancestor that a region can run on is 1, the host")
        for clause in site.directive.clauses:
            if clause.name not in _ALLOWED:
                yield Finding(
                    site.at(clause), f"`{clause.name}` may not be used with `device(ancestor: ...)`"
                )
        for way, what in _inside(db, regions[site.node.index]):
            message = f"{what} may not be used in a region that runs on the ancestor; move it out"
            yield through(way, message, ((site.at(ancestor), "the region goes back to the host here"),))
