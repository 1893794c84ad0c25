"""Lowers the leaves of a construct from the outside in. Each opens its operation around the rest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from compiler_core.lower.context import Context
from compiler_core.lower.omp import (
    atomics,
    clauses,
    data,
    loops,
    privates,
    reductions,
    supported,
    tasks,
    thread_copies,
)
from compiler_core.openmp.leaves import words
from compiler_core.openmp.sharing import ConstructPlan, LeafPlan
from compiler_core.pft import nodes as pft

_REGIONS = {
    **{
        name: f"omp.{name}"
        for name in (
            "teams",
            "parallel",
            "single",
            "masked",
            "workshare",
            "workdistribute",
            "task",
            "taskgroup",
        )
    },
    "ordered": "omp.ordered.region",
}


def leaves(ctx: Context, plan: ConstructPlan, remaining: Sequence[LeafPlan]) -> None:
    if not remaining:
        ctx.in_region().body(plan.node.body)
        return
    leaf = remaining[0]
    match leaf.name:
        case name if name in loops.WRAPPERS:
            loops.shared_loop(ctx, plan, remaining)
        case name if name in _REGIONS:
            _region(ctx, plan, remaining)
        case "target data":
            with data.region(ctx, leaf.leaf, plan.node.index) as inner:
                leaves(inner, plan, remaining[1:])
        case "tile" | "unroll":
            loops.transformed(ctx, plan)
        case "sections":
            _sections(ctx, plan, leaf)
        case "atomic":
            atomics.atomic(ctx, plan.node)
        case "critical":
            clauses.parts_of(ctx, "omp.critical", leaf.leaf, plan.node.index)
            with ctx.b.critical(next((f"critical.{name}" for name in words(plan.node.stmt.args)), None)):
                leaves(ctx, plan, ())
        case "assume" | "allocators":
            for clause in leaf.leaf.all("allocate"):
                clauses.require_predefined(ctx, clause.modifiers)
            ctx.body(plan.node.body)
        case _:
            ctx.refuse(f"`{leaf.name}` is not supported here")


def _region(ctx: Context, plan: ConstructPlan, remaining: Sequence[LeafPlan]) -> None:
    leaf, copied, reduced = remaining[0], list(remaining[0].privates), remaining[0].reductions
    parts = clauses.parts_of(ctx, _REGIONS[leaf.name], leaf.leaf, plan.node.index)
    if leaf.name == "teams" and (condition := leaf.leaf.clause("if")):
        # The same condition keeps a combined construct on the host, with one team.
        if ctx.in_target and (plan.names[0] != "target" or condition.modifiers):
            ctx.refuse("`if` on `teams` alone is not supported in a target region")
        parts["if_expr"] = parts["if_expr"] if ctx.side == "host" else None
    if leaf.name == "teams" and "parallel" in plan.names:
        # Threads merge an array straight into the original, so their team needs no copy.
        reduced = tuple(filter(reductions.has_recipe, reduced))
    if leaf.name == "task":
        copied += tasks.implicit_copies(ctx, leaf, copied)
    copies = privates.prepare(ctx, [private for private in copied if not private.last], reduced)
    if leaf.name == "task":
        tasks.require_recipes(ctx, copies)
    joined, ctx = tasks.joining(ctx, leaf)
    if leaf.name == "parallel":
        ctx = replace(ctx, shared=frozenset(ctx.storage))
    parts |= copies.parts | joined
    primary = thread_copies.primary_copies(ctx, leaf.leaf)
    is_broadcast = leaf.leaf.clause("copyprivate")
    with (
        thread_copies.single(ctx, leaf.leaf, parts)
        if is_broadcast
        else ctx.b.construct(_REGIONS[leaf.name], **parts)
    ):
        ctx = thread_copies.in_new_thread(ctx, primary) if leaf.name == "parallel" else ctx
        ctx = thread_copies.in_league(ctx) if leaf.name == "teams" else ctx
        with privates.using(ctx, copies) as inner:
            leaves(inner, plan, remaining[1:])


def _sections(ctx: Context, plan: ConstructPlan, leaf: LeafPlan) -> None:
    marked = [
        node for node in plan.node.body if isinstance(node, pft.OmpConstruct) and node.stmt.name == "section"
    ]
    for node in marked:
        supported.require_construct(ctx, node)
    first = plan.node.body[: len(plan.node.body) - len(marked)]
    bodies = [first] * bool(first) + [node.body for node in marked]
    parts = clauses.parts_of(ctx, "omp.sections", leaf.leaf, plan.node.index)
    copies = privates.prepare(ctx, leaf.privates, leaf.reductions)
    with privates.using(ctx, copies) as inner:
        if any(
            private.first and private.last and private.variable not in copies.bound
            for private in leaf.privates
        ):
            ctx.b.op("omp.barrier")
        with ctx.b.construct("omp.sections", **parts, **copies.parts) as sections:
            for number, body in enumerate(bodies, 1):
                with ctx.b.section(sections):
                    inner.in_region().body(body)
                    if number == len(bodies):
                        privates.copy_out(ctx, inner, leaf.privates)
    if copies.reduces_afterwards and len(plan.leaves) == 1 and not parts.get("nowait"):
        ctx.b.op("omp.barrier")
