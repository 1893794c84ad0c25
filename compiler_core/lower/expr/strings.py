"""Strings. The value of one is its address or, if its length is not constant, a descriptor."""

from __future__ import annotations

from typing import NamedTuple

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions, library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays
from compiler_core.lower.storage import extent_between, spilled
from compiler_core.sema.typed import Binary, Expr, IntrinsicCall, Substring, Unary, operands

_BYTES = ir.Ref(ir.Array((None,), ir.I8))
_LEXICAL = {"lge": ">=", "lgt": ">", "lle": "<=", "llt": "<"}
INTRINSICS = frozenset(
    {*_LEXICAL, "len", "len_trim", "trim", "adjustl", "adjustr", "repeat", "index", "scan", "verify"}
    | {"achar", "char", "iachar", "ichar"}
)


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


def whole(ctx: Context, string: Text) -> Value:
    if string.length.constant is not None:
        return ctx.b.convert(string.address, ir.Ref(ir.Char(int(string.length.constant))))
    return described(ctx, string)


def described(ctx: Context, string: Text) -> Value:
    address = ctx.b.convert(string.address, ir.Ref(ir.Char(None)))
    return ctx.b.embox(address, ir.Box(ir.Char(None)), length=string.length)


def text(ctx: Context, expr: Expr) -> Text:
    return parts(ctx, expressions.value(ctx, expr))


def length(ctx: Context, expr: Expr) -> Value:
    """Of a scalar, or of each element of an array."""
    if expr.type.length is not None:
        return ctx.b.index(expr.type.length)
    if expr.rank and isinstance(expr, Binary):
        return ctx.b.arithmetic("+", length(ctx, expr.left), length(ctx, expr.right))
    if expr.rank and isinstance(expr, Unary | IntrinsicCall):
        # An array may have no element to ask. Such a result is as long as its first operand, or its mold.
        given = list(operands(expr))
        return length(ctx, given[isinstance(expr, IntrinsicCall) and expr.name == "transfer"])
    return parts(ctx, arrays.elements(ctx, expr).at([ctx.b.index(0)] * expr.rank)).length


def room(ctx: Context, size: Value, hint: str = "string") -> Text:
    if size.constant is not None:
        return Text(ctx.b.alloca(ir.Char(int(size.constant)), hint), size)
    return Text(ctx.b.alloca(_BYTES.element, hint, [size]), size)


def assign(ctx: Context, target: Text, source: Text) -> None:
    if target.length.constant is not None and target.length.constant == source.length.constant:
        ctx.b.store(ctx.b.load(whole(ctx, source)), whole(ctx, target))
    else:
        library.call(ctx, "copy_string", *target, *source)


def resized(ctx: Context, source: Text, size: Value) -> Text:
    copy = room(ctx, size)
    assign(ctx, copy, source)
    return copy


def _part(ctx: Context, string: Text, skipped: Value, size: Value | None = None) -> Text:
    b = ctx.b
    start = b.array_coor(b.convert(string.address, _BYTES), b.shape([string.length], [0]), [skipped])
    return Text(start, size or b.arithmetic("-", string.length, skipped))


def substring(ctx: Context, string: Value, expr: Substring) -> Value:
    b, base = ctx.b, parts(ctx, string)
    first = expressions.index(ctx, expr.lower) if expr.lower else b.index(1)
    last = expressions.index(ctx, expr.upper) if expr.upper else base.length
    is_single = expr.lower and expr.lower == expr.upper and not arrays.has_effects(expr.lower)
    size = b.index(1) if is_single else extent_between(b, first, last)
    return whole(ctx, _part(ctx, base, b.arithmetic("-", first, 1), size))


def operation(ctx: Context, symbol: str, left: Text, right: Text) -> Value:
    if symbol != "//":
        return ctx.b.compare(symbol, library.call(ctx, "compare_strings", *left, *right).result, 0)
    joined = resized(ctx, left, ctx.b.arithmetic("+", left.length, right.length))
    assign(ctx, _part(ctx, joined, left.length, right.length), right)
    return whole(ctx, joined)


def _measured(ctx: Context, routine: str, *values: Value) -> Value:
    return ctx.b.index(library.call(ctx, routine, *values).result)


def _repeated(ctx: Context, string: Text, copies: Value) -> Text:
    b = ctx.b
    result = room(ctx, b.arithmetic("*", string.length, b.binary("arith.maxsi", copies, 0)))
    with arrays.positions(ctx, [copies]) as (number,):
        assign(ctx, _part(ctx, result, b.arithmetic("*", number, string.length), string.length), string)
    return result


def _adjusted_right(ctx: Context, string: Text) -> Text:
    used, result = _measured(ctx, "trimmed_length", *string), room(ctx, string.length)
    assign(ctx, result, string._replace(length=ctx.b.index(0)))
    assign(ctx, _part(ctx, result, ctx.b.arithmetic("-", string.length, used)), string)
    return result


def intrinsic(ctx: Context, call: IntrinsicCall) -> Value:
    """The caller converts a number to its kind."""
    b, name, (first, *others) = ctx.b, call.name, [each for each in call.arguments if each]
    if first.type.category != ("integer" if name in ("achar", "char") else "character"):
        ctx.refuse(f"`{name}` cannot take {first.type}")
    if name in ("achar", "char"):
        code = spilled(b, b.convert(expressions.value(ctx, first), ir.I8), "character")
        return b.convert(code, ir.Ref(ir.Char(1)))
    if name == "len":
        return length(ctx, first)
    string = text(ctx, first)
    if name in (*_LEXICAL, "index", "scan", "verify"):
        if others[0].type.category != "character":
            ctx.refuse(f"`{name}` cannot take {others[0].type}")
        other = text(ctx, others[0])
        if name in _LEXICAL:
            return operation(ctx, _LEXICAL[name], string, other)
        back = expressions.value(ctx, others[1]) if others[1:] else b.number(0, ir.I1)
        if name == "index":
            return _measured(ctx, "find_substring", *string, *other, back)
        return _measured(ctx, "find_character", *string, *other, back, b.number(name == "scan", ir.I1))
    match name:
        case "iachar" | "ichar":
            return b.value("arith.extui", ir.I32, value=b.load(b.convert(string.address, ir.Ref(ir.I8))))
        case "len_trim":
            return _measured(ctx, "trimmed_length", *string)
        case "trim":
            return whole(ctx, string._replace(length=_measured(ctx, "trimmed_length", *string)))
        case "adjustl":
            rest = _part(ctx, string, _measured(ctx, "leading_blanks", *string))
            return whole(ctx, resized(ctx, rest, string.length))
        case "adjustr":
            return whole(ctx, _adjusted_right(ctx, string))
    return whole(ctx, _repeated(ctx, string, expressions.index(ctx, others[0])))
