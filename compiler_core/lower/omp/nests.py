"""The iterations of a loop nest as one rectangle, which is all that `omp.loop_nest` can express.

`rectangle` gives the ranges, and `iteration` goes back from a point in them to the counters. A tiled loop
steps from tile to tile, with an inner loop over one tile. A loop whose bounds use an outer counter runs to
its greatest trip count, with a guard.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import looping
from compiler_core.lower.stmt import control
from compiler_core.lower.storage import Register, extent_between
from compiler_core.lower.types import scalar_type
from compiler_core.openmp.loops import Loop, LoopNest
from compiler_core.records import NamedTuple
from compiler_core.sema.typed import Binary, Expr, Unary, Var


class Range(NamedTuple):
    lower: Value
    upper: Value
    step: Value


def counter_type(ctx: Context, nest: LoopNest) -> ir.Type:
    return scalar_type(ctx, max((counter.type for counter in nest.variables), key=lambda type_: type_.kind))


def loop_range(ctx: Context, loop: Loop, type_: ir.Type) -> Range:
    def value(limit: Expr) -> Value:
        return ctx.attempt_value(type_, lambda: ctx.b.convert(ctx.value(limit), type_))

    return Range(*map(value, loop.limits))


def tiles(ctx: Context, loop: Loop, whole: Range) -> Range:
    """The first iteration of each tile."""
    return whole._replace(step=ctx.b.arithmetic("*", whole.step, loop.tile or 1))


def trips(ctx: Context, range_: Range) -> Value:
    return extent_between(ctx.b, *(ctx.b.index(limit) for limit in range_))


def after(ctx: Context, range_: Range, count: Value) -> Value:
    """The counter's value after that many steps."""
    distance = ctx.b.arithmetic("*", ctx.b.convert(count, range_.step.type), range_.step)
    return ctx.b.arithmetic("+", distance, range_.lower)


def _is_affine(nest: LoopNest, limit: Expr) -> bool:
    if not nest.varies(limit) or isinstance(limit, Var):
        return True
    if isinstance(limit, Unary):
        return limit.operand.type.category == "integer" and _is_affine(nest, limit.operand)
    if not isinstance(limit, Binary) or limit.operator not in ("+", "-", "*"):
        return False
    squares = limit.operator == "*" and nest.varies(limit.left) and nest.varies(limit.right)
    return not squares and _is_affine(nest, limit.left) and _is_affine(nest, limit.right)


def _is_slanted(nest: LoopNest, loop: Loop) -> bool:
    return any(map(nest.varies, loop.limits))


def _with_counter(ctx: Context, loop: Loop, value: Value) -> Context:
    counter = ctx.b.convert(value, scalar_type(ctx, loop.variable.type))
    counter.hint = counter.hint or loop.variable.name
    return ctx.binding({loop.variable: Register(counter)})


def _corners(ctx: Context, loops: Sequence[Loop], type_: ir.Type) -> Iterator[Context]:
    if not loops:
        yield ctx
        return
    for end in loop_range(ctx, loops[0], type_)[:2]:
        yield from _corners(_with_counter(ctx, loops[0], end), loops[1:], type_)


def rectangle(ctx: Context, nest: LoopNest) -> list[Range]:
    """A range for each loop. One whose bounds vary counts from 0 to its most trips, which are at a corner."""
    type_, ranges = counter_type(ctx, nest), []
    for depth, loop in enumerate(nest.loops):
        if not _is_slanted(nest, loop):
            ranges.append(loop_range(ctx, loop, type_))
            continue
        if nest.varies(loop.step) or not all(_is_affine(nest, limit) for limit in loop.limits):
            ctx.refuse(
                f"the bounds of the loop over `{loop.variable.name}` are not linear in the outer counters"
            )
        if any(other.tile for other in nest.loops):
            ctx.refuse("only a rectangular nest can be tiled")
        corners = _corners(ctx, nest.loops[:depth], type_)
        most = reduce(
            partial(ctx.b.binary, "arith.maxsi"), (trips(ctx, loop_range(c, loop, type_)) for c in corners)
        )
        last = ctx.b.convert(ctx.b.arithmetic("-", most, 1), type_)
        ranges.append(Range(ctx.b.number(0, type_), last, ctx.b.number(1, type_)))
    return ranges


def _within_tile(ctx: Context, loop: Loop, whole: Range, first: Value) -> Range:
    b = ctx.b
    left = trips(ctx, whole._replace(lower=first))
    steps = b.arithmetic("-", b.binary("arith.minsi", left, loop.tile or 1), 1)
    return Range(first, after(ctx, whole._replace(lower=first), steps), whole.step)


@contextmanager
def iteration(
    ctx: Context, nest: LoopNest, ranges: Sequence[Range], point: Sequence[Value]
) -> Iterator[Context]:
    """Runs what is inside for each iteration at `point`, which has a value for each shared loop."""
    as_blocks = any(map(control.needs_blocks, nest.loops[-1].node.body))
    with ExitStack() as stack:
        point = list(point)
        for loop, whole in zip(nest.loops[len(point) :], ranges[len(point) :], strict=True):
            counting = looping.counting(ctx, tiles(ctx, loop, whole), f"{loop.variable.name}.tile", as_blocks)
            point.append(stack.enter_context(counting))
        for loop, whole, value in zip(nest.loops, ranges, point, strict=True):
            if loop.tile:
                tile = _within_tile(ctx, loop, whole, value)
                value = stack.enter_context(looping.counting(ctx, tile, loop.variable.name, as_blocks))
            elif _is_slanted(nest, loop):
                own = loop_range(ctx, loop, value.type)
                stack.enter_context(
                    looping.when(ctx, ctx.b.compare("<", ctx.b.index(value), trips(ctx, own)), as_blocks)
                )
                value = after(ctx, own, value)
            ctx = _with_counter(ctx, loop, value)
        yield ctx
