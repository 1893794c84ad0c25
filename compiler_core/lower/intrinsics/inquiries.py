"""Intrinsics that ask about an argument and not its value: its size, contiguity or presence."""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, hoisting, polymorphic, strings
from compiler_core.lower.intrinsics.rules import required
from compiler_core.lower.storage import has_gaps
from compiler_core.lower.types import scalar_type, size_of
from compiler_core.sema.typed import IntrinsicCall, Var


def _bytes(ctx: Context, call: IntrinsicCall) -> Value:
    given = hoisting.calls(ctx, required(call, 0))
    if given.type.polymorphic:
        first = ctx.elements(given).at([ctx.b.index(0)] * given.rank)
        size = ctx.b.element_bytes(polymorphic.require_described(ctx, first))
    elif given.type.category == "character":
        size = strings.length(ctx, given)
    else:
        size = ctx.b.index(size_of(ctx, scalar_type(ctx, given.type)))
    if call.name == "storage_size":
        return ctx.b.arithmetic("*", size, 8)
    return arrays.size(ctx, [size, *(ctx.elements(given).extents if given.rank else ())])


def _is_contiguous(ctx: Context, call: IntrinsicCall) -> Value:
    place = designators.section(ctx, required(call, 0))
    if place is None or place.is_contiguous:
        return ctx.b.number(place is not None, ir.I1)
    return ctx.b.binary("arith.xori", has_gaps(ctx.b, place, ctx.b.element_bytes(place.base)), 1)


def _present(ctx: Context, call: IntrinsicCall) -> Value:
    dummy = call.arguments[0]
    return (
        ctx.presence_of(dummy.variable) if isinstance(dummy, Var) else ctx.refuse("`present` needs a dummy")
    )


RULES: dict[str, Callable[[Context, IntrinsicCall], Value]] = {
    "sizeof": _bytes,
    "storage_size": _bytes,
    "is_contiguous": _is_contiguous,
    "present": _present,
}
