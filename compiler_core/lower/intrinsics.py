"""Intrinsic functions with a scalar result."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import array_intrinsics, designators, expressions, lifetime, reducers
from compiler_core.lower.context import Context
from compiler_core.lower.storage import Indirect
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import IntrinsicCall, Var, named_entity


class _Rule(NamedTuple):
    categories: str
    """Of the first argument."""
    emit: Callable[..., Value]
    """Takes the context and the arguments' values. The caller converts the result to its kind."""


def _unary(name: str) -> Callable[..., Value]:
    return lambda ctx, x: ctx.b.unary(name, x)


def _folded(reducer: str) -> Callable[..., Value]:
    return lambda ctx, *values: reduce(partial(reducers.combine, ctx, reducer), values)


def _abs(ctx: Context, x: Value) -> Value:
    if isinstance(x.type, ir.Complex):
        return _hypot(ctx, *expressions.complex_parts(ctx, x))
    return ctx.b.unary("math.absf" if isinstance(x.type, ir.Float) else "math.absi", x)


def _hypot(ctx: Context, x: Value, y: Value) -> Value:
    """Scaled by the larger side, so that no square overflows."""
    b = ctx.b
    x, y = _abs(ctx, x), _abs(ctx, y)
    ordered = b.compare(">", x, y)
    large, small = b.select(ordered, x, y), b.select(ordered, y, x)
    ratio = b.select(b.compare("==", large, small), b.number(1, x.type), b.arithmetic("/", small, large))
    return b.arithmetic(
        "*", large, b.unary("math.sqrt", b.arithmetic("+", b.arithmetic("*", ratio, ratio), 1))
    )


def _mod(ctx: Context, a: Value, p: Value) -> Value:
    return ctx.b.binary("arith.remf" if isinstance(a.type, ir.Float) else "arith.remsi", a, p)


def _modulo(ctx: Context, a: Value, p: Value) -> Value:
    b, rest = ctx.b, _mod(ctx, a, p)
    differ = b.binary("arith.xori", b.compare("<", rest, 0), b.compare("<", p, 0))
    return b.select(
        b.binary("arith.andi", b.compare("/=", rest, 0), differ), b.arithmetic("+", rest, p), rest
    )


def _sign(ctx: Context, a: Value, sign: Value) -> Value:
    b = ctx.b
    if isinstance(a.type, ir.Float):
        return b.binary("math.copysign", a, b.convert(sign, a.type))
    size = _abs(ctx, a)
    return b.select(b.compare("<", sign, 0), b.arithmetic("-", b.zero(a.type), size), size)


def _dim(ctx: Context, x: Value, y: Value) -> Value:
    return ctx.b.select(ctx.b.compare(">", x, y), ctx.b.arithmetic("-", x, y), ctx.b.zero(x.type))


def _atan(ctx: Context, y: Value, x: Value | None = None) -> Value:
    return ctx.b.binary("math.atan2", y, ctx.b.convert(x, y.type)) if x else ctx.b.unary("math.atan", y)


def _shift(name: str, ctx: Context, i: Value, count: Value) -> Value:
    """Fortran allows a shift by the whole width, which LLVM leaves undefined."""
    b, count = ctx.b, ctx.b.convert(count, i.type)
    assert isinstance(i.type, ir.Integer)
    if name == "arith.shrsi":
        return b.binary(name, i, b.binary("arith.minsi", count, i.type.bits - 1))
    return b.select(b.compare("<", count, i.type.bits), b.binary(name, i, count), b.zero(i.type))


def _ishft(ctx: Context, i: Value, count: Value) -> Value:
    left, right = _shift("arith.shli", ctx, i, count), _shift("arith.shrui", ctx, i, _abs(ctx, count))
    return ctx.b.select(ctx.b.compare("<", count, 0), right, left)


def _bit(ctx: Context, i: Value, position: Value) -> Value:
    return ctx.b.binary("arith.shli", ctx.b.number(1, i.type), ctx.b.convert(position, i.type))


def _not(ctx: Context, i: Value) -> Value:
    return ctx.b.binary("arith.xori", i, -1)


def _ibits(ctx: Context, i: Value, position: Value, length: Value) -> Value:
    mask = _not(ctx, _shift("arith.shli", ctx, ctx.b.number(-1, i.type), length))
    return ctx.b.binary("arith.andi", _shift("arith.shrui", ctx, i, position), mask)


_SAME_NAME = "sqrt sin cos tan asin acos sinh cosh tanh asinh acosh atanh exp log log10 erf erfc"
_ROUNDINGS = {"aint": "trunc", "anint": "round", "nint": "round", "floor": "floor", "ceiling": "ceil"}
_BIT_COUNTS = {"popcnt": "ctpop", "leadz": "ctlz", "trailz": "cttz"}
_SHIFTS = {"shiftl": "arith.shli", "shiftr": "arith.shrui", "shifta": "arith.shrsi"}

_RULES: dict[str, _Rule] = {
    **{name: _Rule("real", _unary(f"math.{name}")) for name in _SAME_NAME.split()},
    **{name: _Rule("real", _unary(f"math.{op}")) for name, op in _ROUNDINGS.items()},
    **{name: _Rule("integer", _unary(f"math.{op}")) for name, op in _BIT_COUNTS.items()},
    **{name: _Rule("integer", partial(_shift, op)) for name, op in _SHIFTS.items()},
    **{
        name: _Rule(" ".join(reducers.CATEGORIES[name]), _folded(name))
        for name in ("max", "min", "iand", "ior", "ieor")
    },
    "abs": _Rule("integer real complex", _abs),
    "mod": _Rule("integer real", _mod),
    "modulo": _Rule("integer real", _modulo),
    "sign": _Rule("integer real", _sign),
    "dim": _Rule("integer real", _dim),
    "atan": _Rule("real", _atan),
    "atan2": _Rule("real", _atan),
    "hypot": _Rule("real", lambda ctx, x, y: _hypot(ctx, x, ctx.b.convert(y, x.type))),
    "dprod": _Rule(
        "real", lambda ctx, x, y: ctx.b.arithmetic("*", ctx.b.convert(x, ir.F64), ctx.b.convert(y, ir.F64))
    ),
    "isnan": _Rule("real", lambda ctx, x: ctx.b.compare("/=", x, x)),
    "aimag": _Rule("complex", lambda ctx, z: ctx.b.complex_part(z, 1)),
    "conjg": _Rule("complex", lambda ctx, z: array_intrinsics.conjugate(ctx, z)),
    "merge": _Rule(
        "integer real complex logical",
        lambda ctx, yes, no, mask: ctx.b.select(mask, yes, ctx.b.convert(no, yes.type)),
    ),
    "not": _Rule("integer", _not),
    "ishft": _Rule("integer", _ishft),
    "ibits": _Rule("integer", _ibits),
    "ibset": _Rule("integer", lambda ctx, i, at: ctx.b.binary("arith.ori", i, _bit(ctx, i, at))),
    "ibclr": _Rule("integer", lambda ctx, i, at: ctx.b.binary("arith.andi", i, _not(ctx, _bit(ctx, i, at)))),
    "btest": _Rule(
        "integer", lambda ctx, i, at: ctx.b.compare("/=", ctx.b.binary("arith.andi", i, _bit(ctx, i, at)), 0)
    ),
}


def _complex(ctx: Context, expr: IntrinsicCall, values: list[Value]) -> Value:
    part = scalar_type(ctx, expr.type.part)
    parts = (
        expressions.complex_parts(ctx, values[0])
        if isinstance(values[0].type, ir.Complex)
        else (*values, ctx.b.zero(part))
    )
    return ctx.b.complex(ctx.b.convert(parts[0], part), ctx.b.convert(parts[1], part))


def _status(ctx: Context, expr: IntrinsicCall) -> Value:
    first, *others = expr.arguments
    assert first is not None
    if expr.name == "present" and isinstance(first, Var):
        return ctx.presence_of(first.variable)
    storage = designators.storage_of(ctx, first)
    if not isinstance(storage, Indirect) or any(others):
        ctx.refuse(f"this use of `{expr.name}` is not supported")
    return lifetime.is_allocated(ctx, storage)


def call(ctx: Context, expr: IntrinsicCall) -> Value:
    if expr.name in array_intrinsics.NAMES:
        return array_intrinsics.elements(ctx, expr).at(())
    if expr.name in ("present", "allocated", "associated"):
        return _status(ctx, expr)
    given = [each for each in expr.arguments if each is not None]
    if (
        any((entity := named_entity(each)) and "optional" in entity.attributes for each in given[2:])
        and expr.name != "merge"
    ):
        ctx.refuse(f"passing an optional argument on to `{expr.name}` is not supported")
    if expr.name in ("cmplx", "dcmplx") and all(each.type.is_numeric for each in given):
        return _complex(ctx, expr, [expressions.value(ctx, each) for each in given])
    rule = _RULES.get(expr.name)
    if rule is None:
        ctx.refuse(f"the intrinsic `{expr.name}` is not supported")
    categories = [each.type.category for each in given]
    wanted = (
        [categories[0]] * len(given) if expr.name != "merge" else [categories[0], categories[0], "logical"]
    )
    if categories[0] not in rule.categories or categories != wanted:
        ctx.refuse(f"`{expr.name}` of {' and '.join(str(each.type) for each in given)} is not supported")
    result = rule.emit(ctx, *(expressions.value(ctx, each) for each in given))
    return result if expr.type.category == "logical" else ctx.b.convert(result, scalar_type(ctx, expr.type))
