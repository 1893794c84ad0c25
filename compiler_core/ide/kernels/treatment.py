"""What the constructs around a statement do with a variable, read from the plans that lowering follows."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.openmp.kernels import unit_plans
from compiler_core.openmp.leaves import base_name
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.sharing import ConstructPlan
from compiler_core.pft.location import Loc, locate
from compiler_core.query import Database
from compiler_core.sema.symbols import Variable

_SHARING = {"parallel": "threads", "teams": "teams"}
_PRIVATE = {(False, False): "`private`", (True, False): "`firstprivate`", (False, True): "`lastprivate`"}


def treatments_at(db: Database, loc: Loc, variable: Variable) -> Iterator[str]:
    """A sentence for each construct that has a say, the outermost first."""
    plans = unit_plans(db, loc.unit)
    for index, plan in sorted(plans.constructs.items()):
        if index <= loc.index <= plan.node.last:
            at_edge = plans.kernels[index].treatments if index in plans.kernels else ()
            facts = [_described(treatment) for treatment in at_edge if treatment.variable == variable]
            if inside := _inside(plan, variable, is_reported=bool(facts)):
                facts.append(inside)
            if facts:
                line = locate(db, Loc(loc.unit, index)).line + 1
                yield f"In the `{plan.node.stmt.name}` on line {line}: {'. Then '.join(facts)}."


def _described(treatment: Treatment) -> str:
    return f"{'implicitly ' if treatment.rule else ''}`{treatment.label}` ({treatment.reason})"


def _inside(plan: ConstructPlan, variable: Variable, is_reported: bool) -> str | None:
    if variable in plan.nest.variables:
        return "`private` (the counter of a shared loop)"
    shared = None
    for leaf in reversed(plan.leaves):
        if leaf.name == "target" and is_reported:
            continue
        for reduction in leaf.reductions:
            if reduction.variable == variable:
                return f"a private copy, combined by `reduction({reduction.operator})`"
        for private in leaf.privates:
            if private.variable == variable:
                kind = _PRIVATE.get((private.first, private.last), "`firstprivate` and `lastprivate`")
                return f"{kind} ({private.rule or 'a clause says so'})"
        if variable in leaf.shared and leaf.name in _SHARING and not shared:
            shared = f"shared by the {_SHARING[leaf.name]}"
    linear = (item for clause in plan.node.stmt.clauses if clause.name == "linear" for item in clause.args)
    if variable.name in map(base_name, linear):
        return "`linear` (a clause says so)"
    return "`threadprivate`" if shared and "threadprivate" in variable.attributes else shared
