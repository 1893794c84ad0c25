"""The intrinsics of strings."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import looping, strings
from compiler_core.lower.storage import spilled
from compiler_core.sema.typed import IntrinsicCall

_LEXICAL = {"lge": ">=", "lgt": ">", "lle": "<=", "llt": "<"}
NAMES = frozenset(
    {*_LEXICAL, "len", "len_trim", "trim", "adjustl", "adjustr", "repeat", "index", "scan", "verify"}
    | {"achar", "char", "iachar", "ichar"}
)


def _measured(ctx: Context, routine: str, *values: Value) -> Value:
    return ctx.b.index(library.call(ctx, routine, *values).result)


def _repeated(ctx: Context, string: strings.Text, copies: Value) -> strings.Text:
    b = ctx.b
    result = strings.buffer(ctx, b.arithmetic("*", string.length, b.binary("arith.maxsi", copies, 0)))
    with looping.positions(ctx, [copies]) as (number,):
        strings.assign(
            ctx,
            strings.slice_of(ctx, result, b.arithmetic("*", number, string.length), string.length),
            string,
        )
    return result


def _adjusted_right(ctx: Context, string: strings.Text) -> strings.Text:
    used, result = _measured(ctx, "trimmed_length", *string), strings.buffer(ctx, string.length)
    strings.assign(ctx, result, string._replace(length=ctx.b.index(0)))
    strings.assign(ctx, strings.slice_of(ctx, result, ctx.b.arithmetic("-", string.length, used)), string)
    return result


def function(ctx: Context, call: IntrinsicCall) -> Value:
    """The caller converts a number to its kind."""
    b, name, (first, *others) = ctx.b, call.name, [given for given in call.arguments if given]
    if first.type.category != ("integer" if name in ("achar", "char") else "character"):
        ctx.refuse(f"`{name}` cannot take {first.type}")
    if name in ("achar", "char"):
        code = spilled(b, b.convert(ctx.value(first), ir.I8), "character")
        return b.convert(code, ir.Ref(ir.Char(1)))
    if name == "len":
        return strings.length(ctx, first)
    string = strings.text(ctx, first)
    if name in (*_LEXICAL, "index", "scan", "verify"):
        if others[0].type.category != "character":
            ctx.refuse(f"`{name}` cannot take {others[0].type}")
        other = strings.text(ctx, others[0])
        if name in _LEXICAL:
            return strings.operation(ctx, _LEXICAL[name], string, other)
        back = ctx.value(others[1]) if others[1:] else b.number(0, ir.I1)
        if name == "index":
            return _measured(ctx, "find_substring", *string, *other, back)
        return _measured(ctx, "find_character", *string, *other, back, b.number(name == "scan", ir.I1))
    match name:
        case "iachar" | "ichar":
            return b.value("arith.extui", ir.I32, value=b.load(b.convert(string.address, ir.Ref(ir.I8))))
        case "len_trim":
            return _measured(ctx, "trimmed_length", *string)
        case "trim":
            return strings.as_value(ctx, string._replace(length=_measured(ctx, "trimmed_length", *string)))
        case "adjustl":
            rest = strings.slice_of(ctx, string, _measured(ctx, "leading_blanks", *string))
            return strings.as_value(ctx, strings.resized(ctx, rest, string.length))
        case "adjustr":
            return strings.as_value(ctx, _adjusted_right(ctx, string))
    return strings.as_value(ctx, _repeated(ctx, string, ctx.index(others[0])))
