"""The real intrinsics that have no operation of their own: special functions, degrees, and number models."""

from __future__ import annotations

import math
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.intrinsics.rules import Rule
from compiler_core.sema.types import REAL_MODELS, RealModel

_C_SUFFIXES: dict[ir.Type, str] = {ir.F32: "f", ir.F64: "", ir.Float(80): "l", ir.Float(128): "f128"}


def _double(ctx: Context, x: Value) -> Value:
    if x.type not in (ir.F32, ir.F64):
        ctx.refuse("this intrinsic supports only the kinds 4 and 8")
    return ctx.b.convert(x, ir.F64)


def from_c(name: str, ctx: Context, *values: Value) -> Value:
    """C's function for the type of the values."""
    return ctx.b.call(name + _C_SUFFIXES[values[0].type], values, values[0].type).result


def _special(name: str, ctx: Context, x: Value) -> Value:
    return from_c(name, ctx, _double(ctx, x) if x.type == ir.F32 else x)


def model_of(x: Value) -> RealModel:
    assert isinstance(x.type, ir.Float)
    return REAL_MODELS[x.type.bits // 8]


def exponent(ctx: Context, x: Value) -> Value:
    return library.in_double(ctx, "binary_exponent", x)


def _scale(ctx: Context, x: Value, by: Value) -> Value:
    return library.in_double(ctx, "scaled", x, by)


def _set_exponent(ctx: Context, x: Value, to: Value | None = None) -> Value:
    return _scale(
        ctx,
        x,
        ctx.b.arithmetic("-", ctx.b.convert(to, ir.I64) if to else ctx.b.zero(ir.I64), exponent(ctx, x)),
    )


def _spacing(ctx: Context, x: Value) -> Value:
    b, tiny = ctx.b, ctx.b.number(model_of(x).tiny, x.type)
    step = _scale(ctx, b.number(1, x.type), b.arithmetic("-", exponent(ctx, x), model_of(x).digits))
    return b.select(b.compare("==", x, 0), tiny, b.binary("arith.maxnumf", step, tiny))


def _rrspacing(ctx: Context, x: Value) -> Value:
    return _set_exponent(ctx, ctx.b.unary("math.absf", x), ctx.b.number(model_of(x).digits, ir.I64))


def nearest(ctx: Context, x: Value, direction: Value) -> Value:
    limit = ctx.b.binary("math.copysign", ctx.b.number(math.inf, x.type), ctx.b.convert(direction, x.type))
    return from_c("nextafter", ctx, x, limit)


def _of_angle(name: str, half_turn: int, ctx: Context, x: Value) -> Value:
    b, degrees = ctx.b, _double(ctx, x)
    if half_turn == 1:
        degrees = b.arithmetic("*", b.binary("arith.remf", degrees, 2), 180)
    quarters = {"sin": [0], "cos": [1], "tan": [0, 1]}[name]
    values = [library.call(ctx, "degree_sine", degrees, b.number(turns, ir.I64)).result for turns in quarters]
    return b.arithmetic("/", *values) if name == "tan" else values[0]


def _to_angle(name: str, half_turn: int, ctx: Context, x: Value, other: Value | None = None) -> Value:
    b = ctx.b
    radians = (
        b.binary("math.atan2", _double(ctx, x), _double(ctx, other))
        if other
        else b.unary(f"math.{name}", _double(ctx, x))
    )
    return b.arithmetic("*", b.arithmetic("/", radians, b.number(math.pi, ir.F64)), half_turn)


def is_finite(ctx: Context, x: Value) -> Value:
    return ctx.b.compare("<", ctx.b.unary("math.absf", x), ctx.b.number(math.inf, x.type))


def _cotangent(name: str, ctx: Context, x: Value) -> Value:
    tangent = ctx.b.unary("math.tan", x) if name == "cotan" else _of_angle("tan", 180, ctx, x)
    return ctx.b.arithmetic("/", ctx.b.number(1, tangent.type), tangent)


def bessel(name: str, ctx: Context, order: Value, x: Value) -> Value:
    return library.in_double(ctx, f"{name}_of", x, order)


_C_NAMES = {"gamma": "tgamma", "log_gamma": "lgamma", **{f"bessel_{n}": n for n in ("j0", "j1", "y0", "y1")}}
_HALF_TURNS = {"d": 180, "pi": 1}

RULES: dict[str, Rule] = {
    **{name: Rule("real", partial(_special, c_name)) for name, c_name in _C_NAMES.items()},
    **{
        name + unit: Rule("real", partial(_to_angle if name.startswith("a") else _of_angle, name, half_turn))
        for name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2")
        for unit, half_turn in _HALF_TURNS.items()
    },
    **{name: Rule("real", partial(_cotangent, name)) for name in ("cotan", "cotand")},
    **{name: Rule("integer, real", partial(bessel, name)) for name in ("bessel_jn", "bessel_yn")},
    "erfc_scaled": Rule("real", lambda ctx, x: library.in_double(ctx, "scaled_erfc", x)),
    "exponent": Rule("real", exponent),
    "fraction": Rule("real", _set_exponent),
    "scale": Rule("real, integer", _scale),
    "set_exponent": Rule("real, integer", _set_exponent),
    "spacing": Rule("real", _spacing),
    "rrspacing": Rule("real", _rrspacing),
    "nearest": Rule("real", nearest),
}
