"""Intrinsics that take or give whole arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import arrays, designators
from compiler_core.lower.expr import hoisting as once
from compiler_core.lower.intrinsics import rearranging, reducers
from compiler_core.lower.storage import spilled, upper_bound
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Const, Expr, IntrinsicCall, integer_value, named_entity
from compiler_core.sema.types import REAL_MODELS
from compiler_core.spec.intrinsics import FUNCTIONS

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


def argument(call: IntrinsicCall, keyword: str) -> Expr | None:
    keywords = [each for each in FUNCTIONS[call.name].keywords if each != "kind"]
    return call.arguments[keywords.index(keyword)] if keyword in keywords[1:] else None


def required(call: IntrinsicCall, position: int) -> Expr:
    given = call.arguments[position]
    assert given is not None
    return given


def dimension(ctx: Context, call: IntrinsicCall, rank: int) -> int | None:
    """The `dim` argument, counted from 0."""
    if (dim := argument(call, "dim")) is None:
        return None
    number = integer_value(dim)
    if number is None or not 1 <= number <= rank:
        ctx.refuse(f"the `dim` of `{call.name}` has to be a constant from 1 to {rank}")
    return number - 1


def _accumulated(
    ctx: Context, call: IntrinsicCall, reducer: str, terms: Elements, mask: Elements | None = None
) -> Value:
    if call.type.category not in reducers.CATEGORIES[reducer]:
        ctx.refuse(f"`{call.name}` of {call.type} is not supported")
    b = ctx.b
    type_ = ir.I1 if call.type.category == "logical" else scalar_type(ctx, call.type)
    is_extreme = reducer in ("max", "min") and isinstance(type_, ir.Float)
    # Any number replaces a NaN, so only the extreme of nothing but NaNs is one.
    start = b.number(math.nan, type_) if is_extreme else reducers.identity(ctx, reducer, type_)
    total = spilled(b, start, call.name)
    empty = spilled(b, b.number(1, ir.I1), "empty") if is_extreme else None
    with arrays.positions(ctx, terms.extents) as position, arrays.only_if(ctx, mask, position):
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


def along(array: Elements, dim: int, others: Position) -> Elements:
    extents = array.extents[dim : dim + 1]
    return Elements(extents, lambda at: array.at([*others[:dim], *at, *others[dim:]]))


def _reduction(ctx: Context, call: IntrinsicCall) -> Elements:
    reducer, array = REDUCERS[call.name], arrays.elements(ctx, required(call, 0))
    given_mask, dim = argument(call, "mask"), dimension(ctx, call, len(array.extents))
    mask = arrays.elements(ctx, given_mask) if given_mask else None
    if dim is None:
        return Elements((), lambda _: _accumulated(ctx, call, reducer, array, mask))
    return Elements(
        array.extents[:dim] + array.extents[dim + 1 :],
        lambda at: _accumulated(ctx, call, reducer, along(array, dim, at), mask and along(mask, dim, at)),
    )


def _product(ctx: Context, call: IntrinsicCall) -> Elements:
    """`dot_product` and `matmul` sum over the left operand's last dimension and the right one's first."""
    left, right = (arrays.elements(ctx, required(call, position)) for position in (0, 1))
    if not left.extents or not right.extents or len(left.extents) + len(right.extents) - 2 != call.rank:
        ctx.refuse(f"the arguments of `{call.name}` have the wrong ranks")
    add, multiply = (".or.", ".and.") if call.type.category == "logical" else ("+", "*")
    rows = len(left.extents) - 1

    def term(position: Position, inner: Position) -> Value:
        factor = left.at([*position[:rows], *inner])
        if call.name == "dot_product" and isinstance(factor.type, ir.Complex):
            factor = conjugate(ctx, factor)
        return expressions.operation(ctx, multiply, factor, right.at([*inner, *position[rows:]]))

    return Elements(
        left.extents[:-1] + right.extents[1:],
        lambda at: _accumulated(ctx, call, add, Elements(right.extents[:1], lambda inner: term(at, inner))),
    )


def conjugate(ctx: Context, number: Value) -> Value:
    real, imaginary = expressions.complex_parts(ctx, number)
    return ctx.b.complex(real, ctx.b.unary("arith.negf", imaginary))


def _bounds(ctx: Context, name: str, array: Expr) -> Sequence[Value]:
    b = ctx.b
    if name in ("size", "shape") or not (designators.is_whole(array) or isinstance(array, Const)):
        extents = arrays.elements(ctx, array).extents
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
    each = arrays.vector(ctx, [b.convert(answer, type_) for answer in answers])
    if call.rank:
        return each
    only = each.at([b.arithmetic("-", expressions.index(ctx, dim), 1)]) if dim else arrays.size(ctx, answers)
    return Elements((), lambda _: b.convert(only, type_))


def _transpose(ctx: Context, call: IntrinsicCall) -> Elements:
    matrix = arrays.elements(ctx, required(call, 0))
    return Elements(matrix.extents[::-1], lambda at: matrix.at(at[::-1]))


def _norm(ctx: Context, call: IntrinsicCall) -> Elements:
    """Scaled by the largest element, so that no square overflows."""
    if call.type.category != "real":
        ctx.refuse(f"`norm2` of {call.type} is not supported")
    b, x = ctx.b, arrays.elements(ctx, required(call, 0))

    def norm(line: Elements) -> Value:
        largest = _accumulated(
            ctx, call, "max", Elements(line.extents, lambda at: b.unary("math.absf", line.at(at)))
        )
        model = REAL_MODELS[call.type.kind]
        scale = b.binary("arith.maxnumf", largest, b.number(model.tiny, largest.type))
        scale = b.binary("arith.minnumf", scale, b.number(model.huge, largest.type))
        squares = Elements(
            line.extents, lambda at: b.arithmetic("*", part := b.arithmetic("/", line.at(at), scale), part)
        )
        return b.arithmetic("*", scale, b.unary("math.sqrt", _accumulated(ctx, call, "+", squares)))

    dim = dimension(ctx, call, len(x.extents))
    if dim is None:
        return Elements((), lambda _: norm(x))
    return Elements(x.extents[:dim] + x.extents[dim + 1 :], lambda at: norm(along(x, dim, at)))


def _spread(ctx: Context, call: IntrinsicCall) -> Elements:
    source, dim = arrays.elements(ctx, required(call, 0)), dimension(ctx, call, call.rank) or 0
    copies = ctx.b.binary("arith.maxsi", expressions.index(ctx, required(call, 2)), 0)
    extents = (*source.extents[:dim], copies, *source.extents[dim:])
    return Elements(extents, lambda at: source.at([*at[:dim], *at[dim + 1 :]]))


_RULES: dict[str, Callable[[Context, IntrinsicCall], Elements]] = {
    **dict.fromkeys(REDUCERS, _reduction),
    **dict.fromkeys(("dot_product", "matmul"), _product),
    **dict.fromkeys(("size", "shape", "lbound", "ubound"), _inquiry),
    "transpose": _transpose,
    "spread": _spread,
    "norm2": _norm,
}


def rule_for(name: str) -> Callable[[Context, IntrinsicCall], Elements] | None:
    return _RULES.get(name) or rearranging.RULES.get(name)


def require_present(ctx: Context, call: IntrinsicCall) -> None:
    """Refuses an optional argument that only the run could tell from an absent one."""
    optional = call.arguments[FUNCTIONS[call.name].required :] if call.name in FUNCTIONS else ()
    if any((entity := named_entity(each)) and "optional" in entity.attributes for each in optional):
        ctx.refuse(f"passing an optional argument on to `{call.name}` is not supported")


def elements(ctx: Context, call: IntrinsicCall) -> Elements:
    require_present(ctx, call)
    if arrays.has_effects(call):  # A rule may ask for an element many times.
        call = replace(call, arguments=tuple(given and once.called(ctx, given) for given in call.arguments))
    return (rule_for(call.name) or ctx.refuse(f"the intrinsic `{call.name}` is not supported"))(ctx, call)
