"""Assumed rank: passing to such a dummy, and the inquiries that can be made of it.

Its descriptor has room for all fifteen dimensions, and those beyond its rank have the extent 1. So the size
is always the product of fifteen extents, and `select rank` only converts the descriptor's type.
"""

from __future__ import annotations

from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import arrays, designators
from compiler_core.lower.storage import Indirect, described_array, has_gaps, spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Expr, IntrinsicCall, Var, has_assumed_rank

_INQUIRIES = ("rank", "size", "shape", "lbound", "ubound", "len", "storage_size", "sizeof", "is_contiguous")


def retyped(ctx: Context, indirect: Indirect, box: ir.Box, cleanup: ExitStack) -> Indirect:
    """A pointer or an allocatable with another rank in its type. Changes to it go back at `cleanup`."""
    b, original = ctx.b, indirect.address
    address = spilled(b, b.convert(b.load(original), box), original.hint)
    cleanup.callback(lambda: b.store(b.convert(b.load(address), ir.pointee(original.type)), original))
    return Indirect(address, indirect.contiguous)


def rank_of(ctx: Context, box: Value) -> Value:
    return ctx.b.value("fir.box_rank", ir.INDEX, "rank", value=box)


def is_inquiry(expr: Expr) -> bool:
    return isinstance(expr, IntrinsicCall) and expr.name in _INQUIRIES and has_assumed_rank(expr.arguments[0])


def inquiry(ctx: Context, call: IntrinsicCall) -> Elements:
    b, array = ctx.b, call.arguments[0]
    assert isinstance(array, Var)
    box = designators.address(ctx, array)
    type_ = ir.I1 if call.name == "is_contiguous" else scalar_type(ctx, call.type)

    def bound(position: Position) -> Value:
        lower, extent, _ = b.box_dims(box, position[0])
        lower = lower if array.variable.is_indirect else b.index(1)
        upper = b.arithmetic("-", b.arithmetic("+", lower, extent), 1)
        return b.convert({"lbound": lower, "ubound": upper}.get(call.name, extent), type_)

    if call.rank:
        return Elements((rank_of(ctx, box),), bound)
    if dim := next(filter(None, call.arguments[1:]), None):
        only = bound([b.arithmetic("-", ctx.index(dim), 1)])
    else:
        only = b.convert(_of_whole(ctx, call.name, box), type_)
    return Elements((), lambda _: only)


def _of_whole(ctx: Context, name: str, box: Value) -> Value:
    b, element = ctx.b, ctx.b.element_bytes(box)
    if name == "rank":
        return rank_of(ctx, box)
    if name in ("len", "storage_size"):
        return b.arithmetic("*", element, 1 if name == "len" else 8)
    place = described_array(b, box, None, False, "array")
    if name == "is_contiguous":
        return b.binary("arith.xori", has_gaps(b, place, element), 1)
    return arrays.size(ctx, [*place.extents, *[element] * (name == "sizeof")])
