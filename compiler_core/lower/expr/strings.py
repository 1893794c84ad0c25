"""Strings. The value of one is its address or, if its length is not constant, a descriptor."""

from __future__ import annotations

from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr.trees import has_effects
from compiler_core.lower.storage import extent_between
from compiler_core.records import NamedTuple
from compiler_core.sema.typed import Binary, Expr, IntrinsicCall, Substring, Unary, operands

_BYTES = ir.Ref(ir.Array((None,), ir.I8))


class Text(NamedTuple):
    address: Value
    length: Value


def is_string(value: Value) -> bool:
    return isinstance(value.type, ir.Address | ir.Box) and isinstance(ir.pointee(value.type), ir.Char)


def parts(ctx: Context, string: Value) -> Text:
    held = ir.pointee(string.type)
    assert isinstance(held, ir.Char)
    if isinstance(string.type, ir.Box):
        return Text(ctx.b.box_addr(string), ctx.b.element_bytes(string))
    assert held.length is not None
    return Text(string, ctx.b.index(held.length))


def as_value(ctx: Context, string: Text) -> Value:
    if string.length.constant is not None:
        return ctx.b.convert(string.address, ir.Ref(ir.Char(int(string.length.constant))))
    return descriptor(ctx, string)


def descriptor(ctx: Context, string: Text) -> Value:
    address = ctx.b.convert(string.address, ir.Ref(ir.Char(None)))
    return ctx.b.embox(address, ir.Box(ir.Char(None)), length=string.length)


def text(ctx: Context, expr: Expr) -> Text:
    return parts(ctx, ctx.value(expr))


def length(ctx: Context, expr: Expr) -> Value:
    """Of a scalar, or of each element of an array."""
    if expr.type.length is not None:
        return ctx.b.index(expr.type.length)
    if expr.rank and isinstance(expr, Binary):
        return ctx.b.arithmetic("+", length(ctx, expr.left), length(ctx, expr.right))
    if isinstance(expr, IntrinsicCall) and expr.name in ("max", "min"):
        return reduce(partial(ctx.b.binary, "arith.maxsi"), (length(ctx, given) for given in operands(expr)))
    if expr.rank and isinstance(expr, Unary | IntrinsicCall):
        # An array may have no element to ask. Such a result is as long as its first operand, or its mold.
        given = list(operands(expr))
        return length(ctx, given[isinstance(expr, IntrinsicCall) and expr.name == "transfer"])
    return parts(ctx, ctx.elements(expr).at([ctx.b.index(0)] * expr.rank)).length


def buffer(ctx: Context, size: Value, hint: str = "string") -> Text:
    if size.constant is not None:
        return Text(ctx.b.alloca(ir.Char(int(size.constant)), hint), size)
    return Text(ctx.b.alloca(_BYTES.element, hint, [size]), size)


def assign(ctx: Context, target: Text, source: Text) -> None:
    if target.length.constant is not None and target.length.constant == source.length.constant:
        ctx.b.store(ctx.b.load(as_value(ctx, source)), as_value(ctx, target))
    else:
        library.call(ctx, "copy_string", *target, *source)


def resized(ctx: Context, source: Text, size: Value) -> Text:
    copy = buffer(ctx, size)
    assign(ctx, copy, source)
    return copy


def slice_of(ctx: Context, string: Text, skipped: Value, size: Value | None = None) -> Text:
    b = ctx.b
    start = b.array_coor(b.convert(string.address, _BYTES), b.shape([string.length], [0]), [skipped])
    return Text(start, size or b.arithmetic("-", string.length, skipped))


def substring(ctx: Context, string: Value, expr: Substring) -> Value:
    b, base = ctx.b, parts(ctx, string)
    first = ctx.index(expr.lower) if expr.lower else b.index(1)
    last = ctx.index(expr.upper) if expr.upper else base.length
    is_single = expr.lower and expr.lower == expr.upper and not has_effects(expr.lower)
    size = b.index(1) if is_single else extent_between(b, first, last)
    return as_value(ctx, slice_of(ctx, base, b.arithmetic("-", first, 1), size))


def operation(ctx: Context, symbol: str, left: Text, right: Text) -> Value:
    if symbol != "//":
        return ctx.b.compare(symbol, library.call(ctx, "compare_strings", *left, *right).result, 0)
    joined = resized(ctx, left, ctx.b.arithmetic("+", left.length, right.length))
    assign(ctx, slice_of(ctx, joined, left.length, right.length), right)
    return as_value(ctx, joined)
