"""Target regions. Whatever cannot be lowered is marked in place, so that a region always has IR."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from compiler_core.ir import Binding, Value, bind
from compiler_core.ir import types as ir
from compiler_core.lower import statics, variables
from compiler_core.lower.context import Context, Findings
from compiler_core.lower.omp import clauses, constructs, nests, privates
from compiler_core.lower.omp.arguments import Arguments
from compiler_core.lower.storage import Indirect, dereference
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.leaves import base_name
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import ancestor_clause
from compiler_core.openmp.sharing import Private, is_declared_in
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.typer import Typer
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name


def _own_clauses(ctx: Context, kernel: KernelPlan) -> clauses.Parts:
    leaf, parts = kernel.target.leaves[0].leaf, clauses.Parts()
    ancestor = ancestor_clause(kernel.target.node.stmt)
    for clause in leaf.clauses:
        is_in_host_eval = any(
            each.value in clause.args
            for each in kernel.host_clauses
            if each.name == clause.name and each.index == kernel.target.node.index
        )
        if (
            clause is ancestor
            or is_in_host_eval
            or (ctx.detached and clause.name not in ("allocate", "uses_allocators"))
        ):
            ctx.attempt(partial(clauses.require_known, ctx, leaf, clause))
        else:
            clauses.add(parts, ctx.attempt(partial(clauses.one, ctx, "omp.target", leaf, clause)) or {})
    return parts


def _host_eval(ctx: Context, kernel: KernelPlan) -> tuple[list[Binding], Context]:
    """The device reads the launch instead of the clauses, and computes the loop bounds itself."""
    bindings: list[Binding] = []

    def passed(value: Value, hint: str) -> Value:
        bindings.append(bind(value, hint=hint))
        return bindings[-1].inner

    values: dict[tuple[int, str], Value | None] = {}
    for each in kernel.host_clauses:
        evaluate = partial(clauses.integer, ctx, each.value)
        on_host = passed(ctx.attempt_value(ir.I32, evaluate), each.name) if ctx.side == "host" else None
        values[each.index, each.name] = on_host
    ranges = {}
    if (
        (plan := kernel.host_loops)
        and ctx.side == "host"
        and (type_ := ctx.attempt(partial(nests.counter_type, ctx, plan.nest)))
    ):
        ranges[plan.node.index] = [
            tuple(
                passed(value, f"{loop.variable.name}.{name}")
                for name, value in nests.tiles(ctx, loop, nests.loop_range(ctx, loop, type_))
                ._asdict()
                .items()
            )
            for loop in plan.nest.shared
        ]
    return bindings, replace(ctx, host_clauses=values, host_ranges=ranges)


def _passed(kernel: KernelPlan) -> Iterator[Treatment]:
    """The treatments that need an argument. A private copy needs the shape of its original."""
    passed = [each for each in kernel.treatments if each.kind not in ("declare target", "private")]
    yield from passed
    known = {each.variable for each in kernel.treatments if each.kind != "private"}
    copied = [each.variable for each in kernel.treatments if each.kind == "private"]
    copied += [
        each.variable for plan in kernel.target.walk() for leaf in plan.leaves for each in leaf.privates
    ]
    for variable in dict.fromkeys(copied):
        if (
            variable not in known
            and privates.needs_bounds(variable)
            and not is_declared_in(variable, kernel.target.node)
        ):
            yield Treatment(variable, "private")


def _actions(kernel: KernelPlan) -> Iterator[stmt.Stmt | None]:
    written = map(statement_of, nodes_in(kernel.target.node.body))
    return (each.action if isinstance(each, stmt.IfStatement) else each for each in written)


def _assigns_pointers(kernel: KernelPlan) -> bool:
    return any(
        isinstance(each, stmt.PointerAssignment | stmt.Allocate)
        or (isinstance(each, stmt.Action) and each.keyword in ("nullify", "deallocate"))
        or (isinstance(each, stmt.Call) and base_name(each.procedure) in ("c_f_pointer", "move_alloc"))
        for each in _actions(kernel)
    )


def _own_copies(kernel: KernelPlan) -> list[Private]:
    """The runtime makes the firstprivate copies. One that the region may reallocate must be its own."""
    sides = (each.target for each in _actions(kernel) if isinstance(each, stmt.Assignment))
    assigned, own = {each.id for each in sides if isinstance(each, Name)}, []
    for each in kernel.treatments:
        may_reallocate = "allocatable" in each.variable.attributes and (
            each.variable.name in assigned or _assigns_pointers(kernel)
        )
        if each.kind == "private" or (each.kind == "firstprivate" and may_reallocate):
            own.append(Private(each.variable, first=each.kind == "firstprivate"))
    return own


def _reading_descriptors_once(ctx: Context, kernel: KernelPlan) -> Context:
    """LLVM cannot tell that a store to an element leaves the array's descriptor alone."""
    if _assigns_pointers(kernel):
        return ctx
    fixed = {
        v: s for v, s in ctx.storage.items() if isinstance(s, Indirect) and "optional" not in v.attributes
    }
    return ctx.binding(
        {v: replace(storage, target=dereference(ctx.b, storage)) for v, storage in fixed.items()}
    )


def _body(ctx: Context, kernel: KernelPlan, copies: privates.Copies) -> None:
    resident = [each.variable for each in kernel.treatments if each.kind == "declare target"]
    ctx = _reading_descriptors_once(variables.bind_all(ctx, resident, statics.global_), kernel)
    with privates.using(ctx, copies) as inner:
        constructs.leaves(inner, kernel.target, kernel.target.leaves[1:])


def region(ctx: Context, index: int) -> None:
    kernel = unit_plans(ctx.db, ctx.unit).kernels[index]
    ctx = replace(ctx, typer=Typer(ctx.typer.program, kernel.scope))
    b, is_reverse = ctx.b, ancestor_clause(kernel.target.node.stmt) is not None
    if not is_reverse and (ctx.in_target or (ctx.side == "device" and not ctx.detached)):
        ctx.findings.problems.append((ctx.at(index), "a target region cannot run inside another"))
    parts, arguments = _own_clauses(ctx, kernel), Arguments(ctx)
    for treatment in _passed(kernel):
        arguments.add(treatment)
    copies = ctx.attempt(partial(privates.prepare, ctx, _own_copies(kernel))) or privates.prepare(ctx, ())
    host_eval, inner = _host_eval(ctx, kernel)
    mapped = frozenset(
        each.variable for each in kernel.treatments if each.kind not in ("private", "firstprivate")
    )
    inner = replace(inner.in_region(), in_target=True, detached=False, shared=mapped, mapped=mapped)
    if is_reverse and ctx.side == "device":
        # Its body is the host's: what that calls or lacks says nothing about the kernel.
        inner = replace(inner, side="host", findings=Findings(targets=ctx.findings.targets))
    marks = {"ancestor": True} if is_reverse else {"mode": kernel.mode}
    with b.construct(
        "omp.target", **parts, **arguments.parts, **copies.parts, host_eval=host_eval, **marks
    ) as op:
        inner = arguments.receive(inner)
        inner.attempt(partial(_body, inner, kernel, copies))
    ctx.findings.targets[index] = op
