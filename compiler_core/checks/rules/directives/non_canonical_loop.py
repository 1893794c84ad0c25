"""A loop whose iterations cannot be counted before it starts, under a directive that shares them out.

Compilers reject `do while`, a counter that is not an integer or that the body changes, a jump out of the
loop, and collapsed loops whose limits are computed inside the nest.

```fortran
subroutine example(v)
  integer :: v(10), i
  !$omp target teams distribute parallel do
  do i = 1, 10
    if (v(i) < 0) exit  ! expect: non-canonical-loop
    v(i) = 0
  end do
end subroutine
```

Use a counted `do` loop, and skip unwanted iterations with `cycle`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.rules.directives.nests import Nest, nest_of
from compiler_core.checks.structure import DirectiveSite, assigned, at_directives, escapes
from compiler_core.flow.access.affine import affine
from compiler_core.flow.access.expressions import names_in
from compiler_core.openmp.loops import counted_loop
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import OmpConstruct, UnitId
from compiler_core.query import Database
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement
from compiler_core.sema.symbols import Symbol, Variable
from compiler_core.sema.typer import Typer
from compiler_core.syntax.statements import Bounds, Concurrent


def _limit_problem(nest: Nest, control: Bounds, outer: list[str], changes: set[str]) -> str | None:
    typer = nest.site.typer
    if names_in(control.step) & set(outer):
        return "the step of a collapsed loop may not depend on an outer counter"
    for limit in (control.low, control.high) if outer else ():
        used, value = names_in(limit) & set(outer), typer.integer(limit)
        if changed := names_in(limit) & changes:
            return (
                f"the limits of a collapsed loop may not depend on `{min(changed)}`, which the nest changes"
            )
        form = affine(value, {})
        is_linear = form is not None and not any(
            "/" in atom.text and atom.names & used for atom, _ in form.terms
        )
        if used and value.type.is_known and (len(used) > 1 or not is_linear):
            return (
                "the limits of a collapsed loop must be linear in one outer counter, such as "
                f"`2*{min(used)} + 1`"
            )
    return None


def _assigned_symbols(node: Statement, typer: Typer) -> list[tuple[Symbol, int]]:
    return [(typer.scope.resolve(name), at) for name, at in assigned(node, typer)]


def _problems(nest: Nest) -> Iterator[tuple[int, str]]:
    name, typer = nest.construct.stmt.name, nest.site.typer
    inner = nest.construct.body[0] if nest.construct.body else None
    if isinstance(inner, OmpConstruct) and inner.stmt.name == "unroll" and not inner.stmt.clause("partial"):
        yield inner.index, f"this `unroll` may leave no loop for `{name}`; add `partial`"
    counters: list[str] = []
    found = gathered(typer, nest.loops[0].body, _assigned_symbols) if nest.loops else []
    # A `block` in the loop may declare another variable of the same name.
    changes = [
        (variable.name, at) for variable, at in found if variable == typer.scope.resolve(variable.name)
    ]
    for loop in nest.loops:
        control = loop.stmt.control
        if not isinstance(control, Bounds):
            if not (isinstance(control, Concurrent) and name.endswith("loop")):
                yield loop.index, f"`{name}` needs a loop with a counter, such as `do i = 1, n`"
            return
        counter = typer.scope.resolve(control.variable.id)
        if isinstance(counter, Variable) and counter.type.category == "real":
            yield loop.index, f"`{name}` needs an integer counter, and `{counter.name}` is real"
        if problem := _limit_problem(nest, control, counters, {name for name, _ in changes}):
            yield loop.index, problem
        for at in [
            at for name, at in changes if name == control.variable.id and loop.index < at <= loop.last
        ][-1:]:
            yield at, f"the counter `{control.variable.id}` may not be changed inside its loop"
        counters.append(control.variable.id)
        counted = counted_loop(typer, loop) if nest.construct.stmt.clause("full") else ""
        if not isinstance(counted, str) and any(
            (v := affine(limit, {})) and v.terms for limit in counted.limits
        ):
            yield loop.index, "`unroll full` needs a constant number of iterations"
    for loop in nest.loops[-1:]:
        for at, keyword in escapes(typer, loop.body, loop):
            yield (
                at,
                f"`{keyword}` may not leave a loop that `{name}` shares out; `cycle` ends one iteration",
            )


def _in_nest(_: Database, site: DirectiveSite) -> Iterator[Finding]:
    for index, message in _problems(nest) if (nest := nest_of(site)) else ():
        yield Finding(Loc(site.unit, index), message, ((site.at(), "the directive"),))


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    return at_directives(db, unit, _in_nest)
