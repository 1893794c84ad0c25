"""The functions of `ieee_arithmetic`. They need nothing of the host, so they serve in kernels too."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.intrinsics import real_functions
from compiler_core.lower.intrinsics.real_functions import is_finite, model_of
from compiler_core.lower.intrinsics.rules import Rule, by_number, widest_type
from compiler_core.spec.ieee import CLASSES, ROUNDINGS

_ROUNDING_OPERATIONS = {
    "to_zero": "trunc",
    "nearest": "roundeven",
    "up": "ceil",
    "down": "floor",
    "away": "round",
}
_COMPARISONS = {"eq": "==", "ne": "/=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def number_of(ctx: Context, constant: Value) -> Value:
    """What tells the named constants of an IEEE type apart."""
    if not (isinstance(constant.type, ir.RecordType) and constant.type.fields == (("which", ir.I8),)):
        ctx.refuse("a class, a rounding mode or a flag of the IEEE modules is expected")
    return ctx.b.value("fir.extract_value", ir.I8, aggregate=constant, position=(0,))


def _bits_type(x: Value) -> ir.Integer:
    assert isinstance(x.type, ir.Float)
    return ir.Integer(x.type.bits)


def _quiet_bit(x: Value) -> int:
    return 1 << model_of(x).digits - 2


def _has_sign(ctx: Context, x: Value) -> Value:
    return ctx.b.compare("<", ctx.b.binary("math.copysign", ctx.b.number(1, x.type), x), 0)


def _value(ctx: Context, x: Value, class_: Value) -> Value:
    b, bits = ctx.b, _bits_type(x)
    sizes: dict[str, Fraction | float] = {
        "inf": math.inf,
        "normal": 1,
        "subnormal": model_of(x).tiny / 2,
        "zero": 0,
    }
    values = {f"positive_{name}": b.number(size, x.type) for name, size in sizes.items()}
    values |= {f"negative_{name}": b.unary("arith.negf", values[f"positive_{name}"]) for name in sizes}
    infinity = b.value("arith.bitcast", bits, value=values["positive_inf"])
    for name, mark in (("quiet_nan", _quiet_bit(x)), ("signaling_nan", _quiet_bit(x) >> 1)):
        values[name] = b.value("arith.bitcast", x.type, value=b.binary("arith.ori", infinity, mark))
    return by_number(ctx, number_of(ctx, class_), {CLASSES[name]: value for name, value in values.items()})


def _class(ctx: Context, x: Value) -> Value:
    b, size, is_negative = ctx.b, ctx.b.unary("math.absf", x), _has_sign(ctx, x)

    def either(test: Value, first: str, second: str) -> Value:
        return b.select(test, b.number(CLASSES[first], ir.I8), b.number(CLASSES[second], ir.I8))

    bits = b.value("arith.bitcast", _bits_type(x), value=x)
    found = either(
        b.compare("/=", b.binary("arith.andi", bits, _quiet_bit(x)), 0), "quiet_nan", "signaling_nan"
    )
    limits = (
        ("inf", "<=", math.inf),
        ("normal", "<", math.inf),
        ("subnormal", "<", model_of(x).tiny),
        ("zero", "==", 0),
    )
    for name, symbol, limit in limits:
        is_within = b.compare(symbol, size, b.number(limit, x.type))
        found = b.select(is_within, either(is_negative, f"negative_{name}", f"positive_{name}"), found)
    return found


def _is_normal(ctx: Context, x: Value) -> Value:
    """Zero counts as normal."""
    b = ctx.b
    is_large = b.compare(">=", b.unary("math.absf", x), b.number(model_of(x).tiny, x.type))
    return b.binary("arith.ori", b.compare("==", x, 0), b.binary("arith.andi", is_large, is_finite(ctx, x)))


def _is_negative(ctx: Context, x: Value) -> Value:
    return ctx.b.binary("arith.andi", _has_sign(ctx, x), ctx.b.compare("==", x, x))


def _logb(ctx: Context, x: Value) -> Value:
    b = ctx.b
    power = b.convert(b.arithmetic("-", real_functions.exponent(ctx, x), 1), x.type)
    power = b.select(b.compare("==", x, 0), b.number(-math.inf, x.type), power)
    return b.select(is_finite(ctx, x), power, b.unary("math.absf", x))


def _remainder(ctx: Context, x: Value, y: Value) -> Value:
    """The quotient is rounded to the nearest, and to even. Every step is exact."""
    b, divisor = ctx.b, ctx.b.unary("math.absf", y)
    rest = b.unary("math.absf", b.binary("arith.remf", x, b.arithmetic("+", divisor, divisor)))
    once = b.arithmetic("-", rest, divisor)
    twice = b.select(
        b.compare(">=", b.arithmetic("+", once, once), divisor), b.arithmetic("-", once, divisor), once
    )
    rest = b.select(b.compare(">", b.arithmetic("+", rest, rest), divisor), twice, rest)
    return b.select(_has_sign(ctx, x), b.unary("arith.negf", rest), rest)


def _rounded(ctx: Context, x: Value, mode: Value | None = None) -> Value:
    b = ctx.b
    if mode:
        ways = {ROUNDINGS[name]: b.unary(f"math.{op}", x) for name, op in _ROUNDING_OPERATIONS.items()}
        return by_number(ctx, number_of(ctx, mode), ways)
    # From this size on there are only whole numbers, so adding it rounds in the current mode.
    large = b.number(2 ** (model_of(x).digits - 1), x.type)
    shift = b.binary("math.copysign", large, x)
    whole = b.binary("math.copysign", b.arithmetic("-", b.arithmetic("+", x, shift), shift), x)
    return b.select(b.compare("<", b.unary("math.absf", x), large), whole, x)


def _next_after(ctx: Context, x: Value, y: Value) -> Value:
    b, common = ctx.b, widest_type(x, y)
    left, right = b.convert(x, common), b.convert(y, common)
    moved = real_functions.nearest(ctx, x, b.arithmetic("-", right, left))
    moved = b.select(b.compare("==", left, right), x, moved)
    return b.select(b.compare("/=", y, y), b.convert(y, x.type), moved)


def _next(direction: int, ctx: Context, x: Value) -> Value:
    return real_functions.nearest(ctx, x, ctx.b.number(direction, x.type))


def _extreme(name: str, ctx: Context, x: Value, y: Value) -> Value:
    """As in `max_num_mag`: `num` passes over a NaN, and `mag` compares magnitudes first."""
    b, symbol = ctx.b, ">" if name.startswith("max") else "<"
    found = b.binary(f"arith.{name[:3]}imumf", x, y)
    for chosen, other in ((x, y), (y, x)):
        if "mag" in name:
            sizes = (b.unary("math.absf", value) for value in (chosen, other))
            found = b.select(b.compare(symbol, *sizes), chosen, found)
        if "num" in name:
            found = b.select(b.compare("/=", other, other), chosen, found)
    return found


def _fma(ctx: Context, *values: Value) -> Value:
    return real_functions.from_c("fma", ctx, *values)


def _compare(symbol: str, ctx: Context, a: Value, b: Value) -> Value:
    return ctx.b.compare(symbol, *(ctx.b.convert(value, widest_type(a, b)) for value in (a, b)))


def _unordered(ctx: Context, x: Value, y: Value) -> Value:
    return ctx.b.binary("arith.ori", ctx.b.compare("/=", x, x), ctx.b.compare("/=", y, y))


def _supports_rounding(ctx: Context, mode: Value) -> Value:
    number = number_of(ctx, mode)
    if ctx.side == "device":
        return ctx.b.compare("==", number, ROUNDINGS["nearest"])
    return ctx.b.compare("<", number, ROUNDINGS["away"])


_EXTREMES = [f"{way}{rest}" for way in ("max", "min") for rest in ("", "_mag", "_num", "_num_mag")]

RULES: dict[str, Rule] = {
    f"ieee_{name}": rule
    for name, rule in {
        "is_nan": Rule("real", lambda ctx, x: ctx.b.compare("/=", x, x)),
        "is_finite": Rule("real", is_finite),
        "is_normal": Rule("real", _is_normal),
        "is_negative": Rule("real", _is_negative),
        "signbit": Rule("real", _has_sign),
        "unordered": Rule("real", _unordered),
        "copy_sign": Rule(
            "real", lambda ctx, x, y: ctx.b.binary("math.copysign", x, ctx.b.convert(y, x.type))
        ),
        "value": Rule("real, derived", _value),
        "class": Rule("real", _class),
        "logb": Rule("real", _logb),
        "rem": Rule("real", _remainder),
        "rint": Rule("real, derived", _rounded),
        "int": Rule("real, derived", _rounded),
        "next_after": Rule("real", _next_after),
        "next_up": Rule("real", partial(_next, 1)),
        "next_down": Rule("real", partial(_next, -1)),
        "fma": Rule("real", _fma),
        **{name: Rule("real", partial(_extreme, name)) for name in _EXTREMES},
        **{f"quiet_{name}": Rule("real", partial(_compare, sign)) for name, sign in _COMPARISONS.items()},
        "support_rounding": Rule("derived", _supports_rounding),
        "support_flag": Rule("derived", lambda ctx, _: ctx.b.number(ctx.side == "host", ir.I1)),
    }.items()
}
