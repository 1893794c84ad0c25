"""Target regions. Whatever cannot be lowered is marked in place, so that a region always has IR."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from compiler_core.ir import Binding, Value, bind
from compiler_core.ir import types as ir
from compiler_core.lower.context import Collected, Context
from compiler_core.lower.omp import clauses, constructs, descriptors, nests, privates, supported
from compiler_core.lower.omp.arguments import Arguments
from compiler_core.lower.stmt import locality, statics, variables
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.mapping import Treatment
from compiler_core.openmp.regions import ancestor_clause
from compiler_core.openmp.sharing import is_declared_in, listed
from compiler_core.sema.typer import Typer


def _require_supported(ctx: Context, kernel: KernelPlan) -> bool:
    supported.require_construct(ctx, kernel.target.node)
    mapped = {v for clause in kernel.target.leaves[0].leaf.all("map") for v in listed(ctx.typer, clause)}
    for treatment in kernel.treatments:
        if treatment.variable in mapped and treatment.kind != "map":
            ctx.refuse(f"`{treatment.variable.name}` is in both `map` and `{treatment.kind}`")
    return True


def _own_clauses(ctx: Context, kernel: KernelPlan) -> clauses.Parts:
    leaf, parts = kernel.target.leaves[0].leaf, clauses.Parts()
    ancestor = ancestor_clause(kernel.target.node.stmt)
    for clause in leaf.clauses:
        is_in_host_eval = any(
            evaluated.value in clause.args
            for evaluated in kernel.host_clauses
            if evaluated.name == clause.name and evaluated.index == kernel.target.node.index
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
    for clause in kernel.host_clauses:
        evaluate = partial(clauses.integer, ctx, clause.value)
        on_host = passed(ctx.attempt_value(ir.I32, evaluate), clause.name) if ctx.side == "host" else None
        values[clause.index, clause.name] = on_host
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


def _passed(ctx: Context, kernel: KernelPlan) -> Iterator[Treatment]:
    """The treatments that need an argument. A private copy needs the shape of its original."""
    passed = [
        treatment for treatment in kernel.treatments if treatment.kind not in ("declare target", "private")
    ]
    yield from passed
    known = {treatment.variable for treatment in kernel.treatments if treatment.kind != "private"}
    copied = [treatment.variable for treatment in kernel.treatments if treatment.kind == "private"]
    copied += [
        private.variable for plan in kernel.target.walk() for leaf in plan.leaves for private in leaf.privates
    ]
    for variable in dict.fromkeys(copied):
        if variable in known or is_declared_in(variable, kernel.target.node):
            continue
        if locality.needs_components(ctx, variable):
            yield Treatment(variable, "firstprivate")
        elif locality.needs_bounds(variable):
            yield Treatment(variable, "private")


def _body(ctx: Context, kernel: KernelPlan, copies: privates.Copies) -> None:
    resident = [treatment.variable for treatment in kernel.treatments if treatment.kind == "declare target"]
    ctx = descriptors.with_descriptors_loaded(variables.bind_all(ctx, resident, statics.global_), kernel)
    with privates.using(ctx, copies) as inner:
        constructs.leaves(inner, kernel.target, kernel.target.leaves[1:])


def region(ctx: Context, index: int) -> None:
    kernel = unit_plans(ctx.db, ctx.unit).kernels[index]
    ctx = replace(ctx, typer=Typer(ctx.typer.program, kernel.scope))
    b, is_reverse = ctx.b, ancestor_clause(kernel.target.node.stmt) is not None
    if not is_reverse and (ctx.in_target or (ctx.side == "device" and not ctx.detached)):
        ctx.collected.problems.append((ctx.at(index), "a target region cannot run inside another"))
    is_supported = ctx.attempt(partial(_require_supported, ctx, kernel))
    parts, arguments = _own_clauses(ctx, kernel) if is_supported else {}, Arguments(ctx)
    for treatment in _passed(ctx, kernel):
        arguments.add(treatment)
    copies = ctx.attempt(partial(privates.prepare, ctx, descriptors.own_copies(kernel))) or privates.prepare(
        ctx, ()
    )
    host_eval, inner = _host_eval(ctx, kernel)
    mapped = frozenset(
        treatment.variable
        for treatment in kernel.treatments
        if treatment.kind not in ("private", "firstprivate")
    )
    inner = replace(inner.in_region(), in_target=True, detached=False, shared=mapped, mapped=mapped)
    inner = replace(inner, constructs=kernel.target.node.stmt.leaves, plans={})
    if is_reverse and ctx.side == "device":
        # Its body is the host's: what that calls or lacks says nothing about the kernel.
        inner = replace(inner, side="host", collected=Collected(targets=ctx.collected.targets))
    marks = {"ancestor": True} if is_reverse else {"mode": kernel.mode}
    with b.construct(
        "omp.target", **parts, **arguments.parts, **copies.parts, host_eval=host_eval, **marks
    ) as op:
        inner = arguments.receive(inner)
        inner.attempt(partial(_body, inner, kernel, copies))
    arguments.cleanup.close()
    ctx.collected.targets[index] = op
