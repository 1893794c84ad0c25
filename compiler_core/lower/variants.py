"""Chooses among variants at the place that is being lowered, and applies `declare variant` to calls."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from compiler_core.lower.context import Context
from compiler_core.openmp.declared import declared_variants
from compiler_core.pft.selectors import Choice, Traits, UnsupportedSelector, ranked
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Procedure
from compiler_core.sema.typed import Call, Const

T = TypeVar("T")


def choices(ctx: Context, rank: Callable[[Traits], list[Choice[T]]]) -> list[Choice[T]]:
    is_device = ctx.side == "device"
    implied = ("target",) if is_device and ctx.constructs[:1] != ("target",) else ()
    place = Traits((*implied, *ctx.constructs), is_device)
    try:
        found = rank(place)
        if is_device and found != rank(place._replace(gpu="amdgcn")) and ctx.b.loc:
            ctx.collected.only_for_nvidia.append(ctx.b.loc)
    except UnsupportedSelector as problem:
        ctx.refuse(str(problem))
    return found


def called(ctx: Context, call: Call) -> Call:
    """The call with the variant in the place of its procedure, if one is chosen."""
    base = call.procedure
    if call.through or base.dispatched_on:  # Only a direct call has variants.
        return call
    unit = sole_definition(ctx.db, ctx.unit, base)
    listed = declared_variants(ctx.db, unit) if unit else ()
    if base.declares_variants and not listed:
        ctx.refuse(f"`declare variant` in the interface body of `{base.name}` is not supported")
    if not (unit and listed):
        return call
    typer = unit_typer(ctx.db, unit)
    for choice in choices(ctx, partial(ranked, listed, "")):
        tests = [typer.logical(condition) for condition in choice.conditions]
        if choice.needs_device or not all(isinstance(test, Const) for test in tests):
            ctx.refuse(f"only the run could choose the variant of `{base.name}`, which is not supported")
        if all(isinstance(test, Const) and test.value for test in tests):
            break
    if not choice.variant:
        return call
    variant = typer.scope.lookup(choice.variant) or Procedure(choice.variant)
    if not isinstance(variant, Procedure):
        ctx.refuse(f"calling `{choice.variant}` as the variant of `{base.name}` is not supported")
    return replace(call, procedure=variant, signature=typer.program.signature(variant) or call.signature)
