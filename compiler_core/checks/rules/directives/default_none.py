"""A variable that no clause names, in a construct with `default(none)` or `defaultmap(none)`.

Compilers reject the file.

```fortran
subroutine example(a, shift)
  integer :: a(10), shift, i
  !$omp target teams distribute parallel do default(none) shared(a)
  do i = 1, 10
    a(i) = a(i) + shift  ! expect: default-none
  end do
end subroutine
```

Name it in a data-sharing clause, or in a `map` clause for `defaultmap(none)`.
"""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.checks.findings import Finding
from compiler_core.checks.structure import DirectiveSite, directives
from compiler_core.flow.parallel.kernels import device_code
from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.leaves import words
from compiler_core.openmp.mapping import category_of
from compiler_core.openmp.sharing import listed
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import OmpConstruct, UnitId
from compiler_core.query import Database
from compiler_core.rewrite.remedies import add_clause
from compiler_core.sema.mentions import mentions, nodes_in, statement_of
from compiler_core.sema.symbols import Variable
from compiler_core.spec.clauses import CLAUSES
from compiler_core.syntax.directives import Clause, Directive
from compiler_core.syntax.expressions import ImpliedDo
from compiler_core.syntax.tree import walk

_PREDETERMINED = frozenset({"threadprivate", "construct", "cray pointee"})
_ONLY_NAMING = ("affinity", "depend")
_NOT_SHARING = ("map", "depend", "is_device_ptr", "has_device_addr", "allocate")


def _unnamed(db: Database, site: DirectiveSite, clause: Clause) -> list[Variable]:
    plans = unit_plans(db, site.unit)
    lists = [clause for clause in site.directive.clauses if CLAUSES[clause.name].shape == "variables"]
    if clause.name == "defaultmap":
        kernel = plans.kernels.get(site.node.index)
        implicit = (
            treatment
            for treatment in (kernel.treatments if kernel else ())
            if treatment.rule.startswith("the default")
        )
        found = [
            e.variable
            for e in implicit
            if words(clause.modifiers) in ([], ["all"], [category_of(e.variable)])
        ]
    else:
        lists = [clause for clause in lists if clause.name not in _NOT_SHARING]
        leaves = [
            leaf
            for leaf in plans.constructs[site.node.index].leaves
            if leaf.name != "target" and leaf.leaf.clause("default")
        ]
        found = [
            variable for leaf in leaves[-1:] for variable in leaf.shared if variable.form != "assumed-size"
        ]
    named = {variable for clause in lists for variable in listed(site.typer, clause)}
    return [
        variable for variable in found if variable not in named and not variable.attributes & _PREDETERMINED
    ]


def _first_use(unit: UnitId, node: OmpConstruct, name: str) -> Loc | None:
    statements = [(inner.index, statement_of(inner)) for inner in nodes_in(node.body)]
    statements = [
        (at, s)
        for at, s in statements
        if not (isinstance(s, Directive) and any(c.name in _ONLY_NAMING for c in s.clauses))
    ]
    for index, statement in sorted(statements, key=lambda numbered: isinstance(numbered[1], Directive)):
        use = next((mention.name for mention in mentions(statement) if mention.name.id == name), None)
        if statement and use:
            is_counter = any(
                isinstance(part, ImpliedDo) and part.variable.id == name for part in walk(statement)
            )
            return None if is_counter else Loc(unit, index, use.start, use.end)
    return None


def _clause_for(db: Database, site: DirectiveSite, clause: Clause, variable: Variable) -> str | None:
    """Only for what the kernel just reads, where there is no choice to make."""
    codes = (code for code in device_code(db, site.unit) if code.kernel and not code.is_opaque)
    modes = {use.access.mode for code in codes for use in code.sites if use.access.place.root == variable}
    if modes != {"read"}:
        return None
    if category_of(variable) == "scalar":
        return f"firstprivate(`{variable.name}`)" if site.directive.leaves[-1] != "loop" else None
    return f"map(to: `{variable.name}`)" if clause.name == "defaultmap" else f"shared(`{variable.name}`)"


def check(db: Database, unit: UnitId) -> Iterator[Finding]:
    for site in directives(db, unit):
        for clause in site.directive.clauses:
            if (
                clause.name.startswith("default")
                and words(clause.args) == ["none"]
                and isinstance(site.node, OmpConstruct)
            ):
                for variable in _unnamed(db, site, clause):
                    if use := _first_use(unit, site.node, variable.name):
                        kind = "`map` or data-sharing" if clause.name == "defaultmap" else "data-sharing"
                        message = (
                            f"`{variable.name}` is in no {kind} clause, which `{clause.name}(none)` demands"
                        )
                        added = _clause_for(db, site, clause, variable)
                        remedy = add_clause(site.at(), added) if added else None
                        yield Finding(use, message, ((site.at(clause), "the clause"),), remedy=remedy)
