"""Which descriptors a target region may change.

One that cannot change is loaded once, on entry, and not for every element. A firstprivate one that may
change gets a copy of its own. The test is by syntax, and says "may change" where it is in doubt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compiler_core.lower.context import Context
from compiler_core.lower.storage import Indirect, dereference
from compiler_core.openmp.kernels import KernelPlan
from compiler_core.openmp.leaves import base_name
from compiler_core.openmp.sharing import Private
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.symbols import Constant, Variable
from compiler_core.sema.typed import Invalid
from compiler_core.spec.intrinsics import FUNCTIONS
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Apply, Keyword, Name
from compiler_core.syntax.expressions import Expr as Syntax
from compiler_core.syntax.statements import action_of
from compiler_core.syntax.tree import walk


def _actions(kernel: KernelPlan) -> Iterator[stmt.Stmt | None]:
    written = map(statement_of, nodes_in(kernel.target.node.body))
    return (action_of(statement) for statement in written)


def _assigns_pointers(kernel: KernelPlan) -> bool:
    return any(
        isinstance(action, stmt.PointerAssignment | stmt.Allocate)
        or (isinstance(action, stmt.Action) and action.keyword in ("nullify", "deallocate"))
        or (isinstance(action, stmt.Call) and base_name(action.procedure) in ("c_f_pointer", "move_alloc"))
        for action in _actions(kernel)
    )


def own_copies(kernel: KernelPlan) -> list[Private]:
    """The runtime makes the firstprivate copies. One that the region may reallocate must be its own."""
    sides = (action.target for action in _actions(kernel) if isinstance(action, stmt.Assignment))
    assigned, own = {side.id for side in sides if isinstance(side, Name)}, []
    for treatment in kernel.treatments:
        may_reallocate = "allocatable" in treatment.variable.attributes and (
            treatment.variable.name in assigned or _assigns_pointers(kernel)
        )
        if treatment.kind == "private" or (treatment.kind == "firstprivate" and may_reallocate):
            own.append(Private(treatment.variable, first=treatment.kind == "firstprivate"))
    return own


def _within_reach_of_callees(ctx: Context, kernel: KernelPlan) -> set[str]:
    """The names of the variables whose descriptors a procedure that the region calls might change."""
    found, calls = set[str](), False
    for node in (
        part
        for action in map(statement_of, nodes_in(kernel.target.node.body))
        if action
        for part in walk(action)
    ):
        callee = (
            node.procedure if isinstance(node, stmt.Call) else node.base if isinstance(node, Apply) else None
        )
        if isinstance(node, stmt.Call | Apply) and (isinstance(node, stmt.Call) or _is_function(ctx, callee)):
            given = (argument.value if isinstance(argument, Keyword) else argument for argument in node.args)
            found, calls = found | {argument.id for argument in given if isinstance(argument, Name)}, True
    return found | {
        treatment.variable.name
        for treatment in kernel.treatments
        if calls and "declare target" in treatment.variable.attributes
    }


def _is_function(ctx: Context, callee: Syntax | None) -> bool:
    """A component counts unless it is known to be data."""
    if not isinstance(callee, Name):
        return callee is not None and isinstance(ctx.typer.expr(callee), Invalid)
    symbol = ctx.typer.scope.lookup(callee.id)
    is_data = isinstance(symbol, Constant) or (isinstance(symbol, Variable) and symbol.rank)
    return not is_data and not (symbol is None and callee.id in FUNCTIONS)


def with_descriptors_loaded(ctx: Context, kernel: KernelPlan) -> Context:
    """LLVM cannot tell that a store to an element leaves the array's descriptor alone."""
    described = {
        v: s for v, s in ctx.storage.items() if isinstance(s, Indirect) and "optional" not in v.attributes
    }
    if not described or _assigns_pointers(kernel):
        return ctx
    unsafe = _within_reach_of_callees(ctx, kernel)
    fixed = {
        v: s
        for v, s in described.items()
        if not any(ctx.typer.scope.lookup(name) == v or name == v.name for name in unsafe)
    }
    return ctx.binding(
        {v: replace(storage, target=dereference(ctx.b, storage)) for v, storage in fixed.items()}
    )
