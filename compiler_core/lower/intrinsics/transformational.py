"""Reductions, products and inquiries of whole arrays, `transpose` and `spread`.

A rule gives `Elements`, so `sum(a * b, dim=1)` needs no temporary: each element of the result is a loop.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import arrays, designators, looping, operations, scalars, strings
from compiler_core.lower.expr.trees import is_whole
from compiler_core.lower.intrinsics import real_functions, reducers
from compiler_core.lower.intrinsics.rules import along, argument, cell, dimension, operand, required
from compiler_core.lower.storage import extent_between, spilled, upper_bound
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Const, Expr, IntrinsicCall, named_entity
from compiler_core.sema.types import REAL_MODELS
from compiler_core.spec.intrinsics import BESSEL_ORDERS

REDUCERS = {
    "sum": "+",
    "product": "*",
    "maxval": "max",
    "minval": "min",
    "iall": "iand",
    "iany": "ior",
    "iparity": "ieor",
    "all": ".and.",
    "any": ".or.",
    "parity": ".neqv.",
    "count": "+",
}


def _extreme_string(ctx: Context, call: IntrinsicCall, terms: Elements, mask: Elements | None) -> Value:
    b, best, is_largest = ctx.b, cell(ctx, required(call, 0), call.name), call.name == "maxval"
    text = strings.parts(ctx, best)
    with looping.positions(ctx, [text.length]) as (at,):
        b.store(b.number(0 if is_largest else -1, ir.I8), strings.slice_of(ctx, text, at).address)
    with looping.positions(ctx, terms.extents) as position, looping.only_if(ctx, mask, position):
        term = terms.at(position)
        with b.if_(operations.binary(ctx, ">" if is_largest else "<", term, best)):
            scalars.store(ctx, term, best)
    return best


def _accumulated(
    ctx: Context, call: IntrinsicCall, reducer: str, terms: Elements, mask: Elements | None = None
) -> Value:
    if call.type.category == "character" and reducer in ("max", "min"):
        return _extreme_string(ctx, call, terms, mask)
    if call.type.category not in reducers.CATEGORIES[reducer]:
        ctx.refuse(f"`{call.name}` of {call.type} is not supported")
    b = ctx.b
    type_ = ir.I1 if call.type.category == "logical" else scalar_type(ctx, call.type)
    is_extreme = reducer in ("max", "min") and isinstance(type_, ir.Float)
    # Any number replaces a NaN, so only the extreme of nothing but NaNs is one.
    start = b.number(math.nan, type_) if is_extreme else reducers.identity(ctx, reducer, type_)
    total = spilled(b, start, call.name)
    empty = spilled(b, b.number(1, ir.I1), "empty") if is_extreme else None
    with looping.positions(ctx, terms.extents) as position, looping.only_if(ctx, mask, position):
        term = terms.at(position)
        term = b.select(term, b.number(1, type_), start) if call.name == "count" else term
        b.store(reducers.combine(ctx, reducer, b.load(total), term), total)
        if empty:
            b.store(b.number(0, ir.I1), empty)
    if not empty:
        return b.load(total)
    # The extreme of no values is the largest finite number, not an infinity.
    huge = REAL_MODELS[call.type.kind].huge
    return b.select(b.load(empty), b.number(huge if reducer == "min" else -huge, type_), b.load(total))


def _reduction(ctx: Context, call: IntrinsicCall) -> Elements:
    reducer, array = REDUCERS[call.name], ctx.elements(required(call, 0))
    mask, dim = operand(ctx, call, "mask"), dimension(ctx, call, len(array.extents))
    if dim is None:
        return Elements((), lambda _: _accumulated(ctx, call, reducer, array, mask))
    return Elements(
        array.extents[:dim] + array.extents[dim + 1 :],
        lambda at: _accumulated(ctx, call, reducer, along(array, dim, at), mask and along(mask, dim, at)),
    )


def _product(ctx: Context, call: IntrinsicCall) -> Elements:
    """`dot_product` and `matmul` sum over the left operand's last dimension and the right one's first."""
    left, right = (ctx.elements(required(call, position)) for position in (0, 1))
    if not left.extents or not right.extents or len(left.extents) + len(right.extents) - 2 != call.rank:
        ctx.refuse(f"the arguments of `{call.name}` have the wrong ranks")
    add, multiply = (".or.", ".and.") if call.type.category == "logical" else ("+", "*")
    rows = len(left.extents) - 1

    def term(position: Position, inner: Position) -> Value:
        factor = left.at([*position[:rows], *inner])
        if call.name == "dot_product" and isinstance(factor.type, ir.Complex):
            factor = operations.conjugate(ctx, factor)
        return operations.binary(ctx, multiply, factor, right.at([*inner, *position[rows:]]))

    return Elements(
        left.extents[:-1] + right.extents[1:],
        lambda at: _accumulated(ctx, call, add, Elements(right.extents[:1], lambda inner: term(at, inner))),
    )


def _bounds(ctx: Context, name: str, array: Expr) -> Sequence[Value]:
    b = ctx.b
    if name in ("size", "shape") or not (is_whole(array) or isinstance(array, Const)):
        extents = ctx.elements(array).extents
        return [b.index(1)] * len(extents) if name == "lbound" else extents
    place = designators.whole_array(ctx, array)
    bounds = place.lowers if name == "lbound" else [upper_bound(b, place, n) for n in range(array.rank)]
    if (entity := named_entity(array)) and entity.form == "assumed-size" and name == "lbound":
        return bounds
    # A dimension with no elements runs from 1 to 0.
    pairs = zip(bounds, place.extents, strict=True)
    return [b.select(b.compare("==", extent, 0), b.index(name == "lbound"), bound) for bound, extent in pairs]


def _inquiry(ctx: Context, call: IntrinsicCall) -> Elements:
    b, array, type_ = ctx.b, required(call, 0), scalar_type(ctx, call.type)
    if not array.rank:
        ctx.refuse(f"`{call.name}` needs an array")
    answers, dim = _bounds(ctx, call.name, array), argument(call, "dim")
    vector = arrays.vector(ctx, [b.convert(answer, type_) for answer in answers])
    if call.rank:
        return vector
    only = vector.at([b.arithmetic("-", ctx.index(dim), 1)]) if dim else arrays.size(ctx, answers)
    return Elements((), lambda _: b.convert(only, type_))


def _transpose(ctx: Context, call: IntrinsicCall) -> Elements:
    matrix = ctx.elements(required(call, 0))
    return Elements(matrix.extents[::-1], lambda at: matrix.at(at[::-1]))


def _norm(ctx: Context, call: IntrinsicCall) -> Elements:
    """Scaled by the largest element where a square might overflow or underflow. That costs a rounding."""
    if call.type.category != "real":
        ctx.refuse(f"`norm2` of {call.type} is not supported")
    b, x = ctx.b, ctx.elements(required(call, 0))

    def norm(line: Elements) -> Value:
        largest = _accumulated(
            ctx, call, "max", Elements(line.extents, lambda at: b.unary("math.absf", line.at(at)))
        )
        model = REAL_MODELS[call.type.kind]
        scale = b.binary("arith.maxnumf", largest, b.number(model.tiny, largest.type))
        scale = b.binary("arith.minnumf", scale, b.number(model.huge, largest.type))
        safe = Fraction(2) ** (model.max_exponent // 4)
        limits = (
            b.compare(sign, scale, b.number(size, scale.type))
            for sign, size in ((">", 1 / safe), ("<", safe))
        )
        scale = b.select(b.binary("arith.andi", *limits), b.number(1, scale.type), scale)
        squares = Elements(
            line.extents, lambda at: b.arithmetic("*", part := b.arithmetic("/", line.at(at), scale), part)
        )
        return b.arithmetic("*", scale, b.unary("math.sqrt", _accumulated(ctx, call, "+", squares)))

    dim = dimension(ctx, call, len(x.extents))
    if dim is None:
        return Elements((), lambda _: norm(x))
    return Elements(x.extents[:dim] + x.extents[dim + 1 :], lambda at: norm(along(x, dim, at)))


def _spread(ctx: Context, call: IntrinsicCall) -> Elements:
    source, dim = ctx.elements(required(call, 0)), dimension(ctx, call, call.rank) or 0
    copies = ctx.b.binary("arith.maxsi", ctx.index(required(call, 2)), 0)
    extents = (*source.extents[:dim], copies, *source.extents[dim:])
    return Elements(extents, lambda at: source.at([*at[:dim], *at[dim + 1 :]]))


def _bessel_orders(name: str, ctx: Context, call: IntrinsicCall) -> Elements:
    first, last, x = ctx.index(required(call, 0)), ctx.index(required(call, 1)), ctx.value(required(call, 2))
    return Elements(
        (extent_between(ctx.b, first, last),),
        lambda at: real_functions.bessel(name, ctx, ctx.b.arithmetic("+", at[0], first), x),
    )


RULES: dict[str, Callable[[Context, IntrinsicCall], Elements]] = {
    **dict.fromkeys(REDUCERS, _reduction),
    **dict.fromkeys(("dot_product", "matmul"), _product),
    **dict.fromkeys(("size", "shape", "lbound", "ubound"), _inquiry),
    "transpose": _transpose,
    "spread": _spread,
    "norm2": _norm,
    **{row.name: partial(_bessel_orders, name) for name, row in BESSEL_ORDERS.items()},
}
