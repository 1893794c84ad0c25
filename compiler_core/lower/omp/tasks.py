"""What a task takes a copy of, and the reductions that it joins."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.lower.context import Context
from compiler_core.lower.omp import privates, reductions
from compiler_core.lower.storage import Cell, Register
from compiler_core.openmp.sharing import LeafPlan, Private, listed, reductions_in


def implicit_copies(ctx: Context, leaf: LeafPlan, copied: Sequence[Private]) -> list[Private]:
    """Without `default`, what the threads around a task do not all share is firstprivate in it."""
    if leaf.leaf.clause("default"):
        return []
    settled = {v for clause in leaf.leaf.all("shared", "in_reduction") for v in listed(ctx.typer, clause)}
    settled |= ctx.shared | {private.variable for private in copied}
    unsettled = (
        variable
        for variable in leaf.shared
        if variable not in settled and "construct" not in variable.attributes
    )
    return [
        Private(variable, first=True)
        for variable in unsettled
        if not isinstance(ctx.storage_of(variable), Register)
    ]


def require_recipes(ctx: Context, copies: privates.Copies) -> None:
    """Only a recipe makes its copy at the moment when the task is created."""
    for variable in (copy.variable for group in (copies.privates, copies.reductions) for copy in group):
        if variable not in copies.bound:
            ctx.refuse(f"a task's own copy of `{variable.name}` is not supported, as it has no fixed size")


def joining(ctx: Context, leaf: LeafPlan) -> tuple[dict[str, object], Context]:
    """The bindings of the reductions among tasks that a leaf opens or joins, and the context inside it."""
    parts: dict[str, object] = {}
    for name in ("task_reduction", "in_reduction"):
        bound = {}
        for reduction in (
            found for clause in leaf.leaf.all(name) for found in reductions_in(ctx.typer, clause)
        ):
            bound[reduction.variable] = reductions.by_recipe(ctx, reduction) or ctx.refuse(
                "tasks can reduce only scalars"
            )
        parts[name] = list(bound.values())
        ctx = ctx.binding({variable: Cell(binding.inner) for variable, binding in bound.items()})
    return parts, ctx
