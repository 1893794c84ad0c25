"""A `metadirective` becomes a chain of tests, with one of its variants in each branch.

The tree and the plans know only its principal variant, so each of the others is planned here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import variants
from compiler_core.lower.context import Context
from compiler_core.lower.expr import looping
from compiler_core.lower.stmt import control
from compiler_core.openmp.kernels import plans_in
from compiler_core.openmp.leaves import binding_inside
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import OmpConstruct
from compiler_core.pft.selectors import Choice
from compiler_core.pft.variants import choices_of, fits, is_metadirective
from compiler_core.spec.directives import association
from compiler_core.syntax.directives import Directive

Choices = Sequence[Choice[Directive | None]]


def _holds(ctx: Context, choice: Choice[Directive | None]) -> Value:
    tests = [ctx.value(ctx.typer.logical(condition)) for condition in choice.conditions]
    if choice.needs_device:
        tests.append(ctx.b.compare("==", ctx.b.call("omp_get_default_device", [], ir.I32).result, 0))
    return reduce(partial(ctx.b.binary, "arith.andi"), tests)


def _chain(
    ctx: Context, choices: Choices, lower: Callable[[Directive | None], None], as_blocks: bool
) -> None:
    first, *rest = choices
    if not rest:
        lower(first.variant)
        return
    holds = _holds(ctx, first)
    with looping.when(ctx, holds, as_blocks):
        ctx.attempt(partial(lower, first.variant))
    with looping.when(ctx, ctx.b.binary("arith.xori", holds, 1), as_blocks):
        ctx.attempt(partial(_chain, ctx, rest, lower, as_blocks))


def standalone(ctx: Context, metadirective: Directive) -> None:
    def lower(variant: Directive | None) -> None:
        if variant and association(variant.leaves) not in ("standalone", "utility"):
            ctx.refuse(f"`{variant.name}` is not supported as a variant here")
        if variant:
            ctx.statement(variant)

    _chain(ctx, variants.choices(ctx, partial(choices_of, metadirective)), lower, as_blocks=False)


def _other_variant(ctx: Context, node: OmpConstruct, written: Directive, variant: Directive | None) -> None:
    binding, body = binding_inside(ctx.constructs, "unknown"), node.body
    if variant and association(variant.leaves) in ("standalone", "utility"):
        ctx.statement(variant)
    elif variant:
        # A kernel's launch is planned with its teams, and with what is reduced among them.
        needs_plan = variant.leaves[0] == "target" or (variant.leaves[0] == "teams" and ctx.in_target)
        if needs_plan or not fits(variant, written, body) or (variant.name == "loop" and binding == "teams"):
            ctx.refuse(f"`{variant.name}` is not supported as a variant here")
        body = (replace(node, stmt=variant, end=None, metadirective=None),)
    replace(ctx, plans=plans_in(ctx.typer, body, binding)).body(body)


def construct(ctx: Context, node: OmpConstruct, lower_principal: Callable[[], None]) -> None:
    written, principal = node.metadirective or node.stmt, None if is_metadirective(node.stmt) else node.stmt
    choices = variants.choices(ctx, partial(choices_of, written))
    if principal and ctx.in_target:
        lower_principal()  # Also where the host runs the region, since the two sides share its plan.
        return
    inner = (found for found in device_constructs(ctx.db, ctx.unit) if node.index < found.index <= node.last)
    if (choices[1:] or principal) and any(found.is_region for found in inner):
        ctx.refuse("a target region inside a `metadirective` that has several choices is not supported")

    def lower(variant: Directive | None) -> None:
        if variant and variant == principal:
            lower_principal()
        else:
            _other_variant(ctx, node, written, variant)

    _chain(ctx, choices, lower, control.needs_blocks(node))
    if principal and principal not in [choice.variant for choice in choices]:
        with ctx.b.if_(ctx.b.number(0, ir.I1)):  # It is a kernel all the same, and both sides must have it.
            lower_principal()
