"""The plan of a target region: its mode, what the host evaluates for it, and its variables.

The plan follows the chain of constructs in which each is all that the one before holds. If their leaves spell
`target [teams distribute] parallel do [simd]`, every thread can run the same code, which is SPMD mode. Any
other region runs in generic mode, in which one thread of each team runs the code between the parallel
regions, and the plan names the statement that is the cause.

The host evaluates clauses such as `num_teams`, and where it can the loop's bounds, to choose the size of the
launch.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.openmp.leaves import Binding
from compiler_core.openmp.mapping import Treatment, treatments
from compiler_core.openmp.sharing import ConstructPlan, LeafPlan, plan_constructs
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import BlockConstruct, Body, OmpConstruct, UnitId
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.results import Mode
from compiler_core.results import Variable as VariableRow
from compiler_core.sema.constructs import gathered
from compiler_core.sema.mentions import Statement
from compiler_core.sema.program import unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.typed import Call, Var, walk
from compiler_core.sema.typer import Typer
from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.syntax.expressions import Expr as Syntax

_SPMD_NESTS: tuple[tuple[DirectiveName, ...], ...] = (
    ("target", "teams", "distribute", "parallel", "do", "simd"),
    ("target", "teams", "distribute", "parallel", "do"),
    ("target", "parallel", "do", "simd"),
    ("target", "parallel", "do"),
)


@immutable
class HostClause:
    index: int
    name: str
    value: Syntax


@immutable
class KernelPlan:
    chain: tuple[ConstructPlan, ...]
    """The target construct, then each construct that is all that the one before holds."""
    scope: Scope
    treatments: tuple[Treatment, ...]
    mode: Mode
    generic_because: tuple[int, str] | None
    host_clauses: tuple[HostClause, ...]
    host_loops: ConstructPlan | None
    """The construct whose loop bounds the host evaluates, to size the launch."""

    @property
    def target(self) -> ConstructPlan:
        return self.chain[0]

    def host_values(self, unit: UnitId) -> Iterator[Loc | None]:
        """The source of each host-evaluated value; `None` is a step that is left out."""
        for clause in self.host_clauses:
            yield Loc(unit, clause.index, clause.value.start, clause.value.end)
        for loop in self.host_loops.nest.shared if self.host_loops else ():
            for limit in (loop.control.low, loop.control.high, loop.control.step):
                yield Loc(unit, loop.node.index, limit.start, limit.end) if limit else None

    def variables(self) -> tuple[VariableRow, ...]:
        """What happens at the region's edge, then the variables that only exist as private copies."""
        rows = {
            t.variable: VariableRow(t.variable.name, t.label, bool(t.rule), t.reason) for t in self.treatments
        }
        for plan in self.chain[0].walk():
            for variable in plan.nest.variables:
                rows.setdefault(
                    variable, VariableRow(variable.name, "private", True, "the counter of a shared loop")
                )
            for leaf in plan.leaves:
                for private in leaf.privates:
                    reason = private.rule or "a clause says so"
                    rows.setdefault(
                        private.variable,
                        VariableRow(private.variable.name, "private", bool(private.rule), reason),
                    )
        return tuple(rows.values())


@immutable
class Plans:
    """By the index of the directive."""

    constructs: dict[int, ConstructPlan]
    kernels: dict[int, KernelPlan]


def _filling(body: Body) -> Body:
    """A `block` that declares nothing only marks where a construct ends."""
    while len(body) == 1 and isinstance(only := body[0], BlockConstruct) and not only.declarations:
        body = only.body
    return body


def _sole_inner(plan: ConstructPlan) -> ConstructPlan | None:
    body = _filling(plan.node.body)
    is_sole = len(body) == 1 and isinstance(body[0], OmpConstruct)
    return plan.inner[0] if is_sole and plan.names[-1] in ("target", "teams", "parallel") else None


def _why_generic(chain: list[ConstructPlan], names: tuple[DirectiveName, ...]) -> tuple[int, str]:
    leaves = [(plan, leaf) for plan in chain for leaf in plan.leaves]
    for count, (plan, leaf) in enumerate(leaves, 1):
        if not any(nest[:count] == names[:count] for nest in _SPMD_NESTS):
            written = plan.node.stmt.leaves
            name = "loop" if "loop" in written and leaf.name not in written else leaf.name
            return (
                plan.node.index,
                f"`{name}` stands where an SPMD kernel has `[teams distribute] parallel do`",
            )
    last = chain[-1]
    if last.nest.loops:
        return (
            last.node.index,
            "`distribute` without `parallel do` runs the loop's body on one thread of each team",
        )
    body = _filling(last.node.body)
    beside = next(
        (node for node in body if not isinstance(node, OmpConstruct)), body[-1] if body else last.node
    )
    return beside.index, "this statement is not part of one `parallel do` loop that fills the region"


def _host_can_read(treatment: Treatment) -> bool:
    """Only the device's copy of a `declare target` variable may be allocated."""
    if treatment.kind != "declare target":
        return treatment.kind in ("map", "firstprivate")
    return not treatment.variable.is_indirect and treatment.variable.type.category != "derived"


def _is_host_computable(plan: ConstructPlan, found: tuple[Treatment, ...]) -> bool:
    device_only = {treatment.variable for treatment in found if not _host_can_read(treatment)}
    parts = [part for loop in plan.nest.loops for limit in loop.limits for part in walk(limit)]
    blocked = any(
        isinstance(part, Call) or (isinstance(part, Var) and part.variable in device_only) for part in parts
    )
    return not blocked and not plan.nest.problem and plan.nest.is_rectangular


def _host_clauses(plan: ConstructPlan, leaf: LeafPlan, *names: ClauseName) -> Iterator[HostClause]:
    for clause in leaf.leaf.all(*names):
        if isinstance(clause.args[0], Syntax):
            yield HostClause(plan.node.index, clause.name, clause.args[0])


def _plan_kernel(typer: Typer, target: ConstructPlan) -> KernelPlan:
    chain = [target]
    while (inner := _sole_inner(chain[-1])) and inner.names[0] != "target":
        chain.append(inner)
    leaves = [(plan, leaf) for plan in chain for leaf in plan.leaves]
    names = tuple(leaf.name for _, leaf in leaves)
    found = treatments(typer, target)
    clauses = list(_host_clauses(*leaves[1], "num_teams", "thread_limit")) if names[1:2] == ("teams",) else []
    loops = None
    if names[1:3] == ("teams", "distribute"):
        loops = leaves[2][0] if _is_host_computable(leaves[2][0], found) else None
        if names[3:4] == ("parallel",):
            clauses += _host_clauses(*leaves[3], "num_threads")
    because = None if names in _SPMD_NESTS else _why_generic(chain, names)
    return KernelPlan(
        tuple(chain), typer.scope, found, "generic" if because else "spmd", because, tuple(clauses), loops
    )


def _with_league_reductions(plan: ConstructPlan) -> ConstructPlan:
    """A reduction on a `loop` that fills a `teams` region spans the teams."""
    inner = tuple(map(_with_league_reductions, plan.inner))
    plan = plan if inner == plan.inner else replace(plan, inner=inner)
    loop = _sole_inner(plan)
    if (
        loop
        and plan.names[-1] == "teams"
        and loop.node.stmt.leaves == ("loop",)
        and loop.names[0] == "distribute"
    ):
        teams = plan.leaves[-1]
        spanning = tuple(
            reduction
            for reduction in loop.leaves[-1].reductions
            if reduction.variable in teams.shared and not reduction.variable.rank
        )
        return replace(
            plan, leaves=(*plan.leaves[:-1], replace(teams, reductions=teams.reductions + spanning))
        )
    return plan


def _scope_of_construct(node: Statement, typer: Typer) -> list[tuple[int, Scope]]:
    return [(node.index, typer.scope)] if isinstance(node, OmpConstruct) else []


def plans_in(typer: Typer, body: Body, binding: Binding) -> dict[int, ConstructPlan]:
    outermost = map(_with_league_reductions, plan_constructs(typer, body, binding))
    return {plan.node.index: plan for top in outermost for plan in top.walk()}


@query
def unit_plans(db: Database, unit: UnitId) -> Plans:
    """The one result that previews, builds and listings all follow."""
    typer, body = unit_typer(db, unit), unit_tree(db, unit).body
    constructs, kernels = plans_in(typer, body, "unknown"), {}
    for index, scope in gathered(typer, body, _scope_of_construct):
        if (plan := constructs.get(index)) and plan.names[0] == "target":
            kernels[index] = db.kept(index, _plan_kernel, typer.within(scope), plan)
    return Plans(constructs, kernels)
