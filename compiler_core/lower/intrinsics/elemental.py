"""The elemental intrinsics of numbers and bits. A rule is for scalars, and so serves arrays too."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import operations, strings
from compiler_core.lower.intrinsics import ieee, real_functions, reducers
from compiler_core.lower.intrinsics.rules import Rule, required, widest_type
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import IntrinsicCall

_LARGEST_EXPONENTS = {32: 128, 64: 1024, 80: 16384, 128: 16384}
"""By the bits of a real."""


def _unary(name: str) -> Callable[..., Value]:
    return lambda ctx, x: ctx.b.unary(name, x)


def _combined(reducer: str, ctx: Context, *values: Value) -> Value:
    return reduce(partial(reducers.combine, ctx, reducer), values)


def _extreme(name: str, ctx: Context, *values: Value) -> Value:
    b = ctx.b
    if not strings.is_string(values[0]):
        widest = widest_type(*values)
        return _combined(name, ctx, *(b.convert(value, widest) for value in values))
    first, *others = texts = [strings.parts(ctx, value) for value in values]
    best = strings.resized(
        ctx, first, reduce(partial(b.binary, "arith.maxsi"), (text.length for text in texts))
    )
    for text in others:
        with b.if_(strings.operation(ctx, ">" if name == "max" else "<", text, best)):
            strings.assign(ctx, best, text)
    return strings.as_value(ctx, best)


def _abs(ctx: Context, x: Value) -> Value:
    if isinstance(x.type, ir.Complex):
        return _hypot(ctx, *operations.complex_parts(ctx, x))
    return ctx.b.unary("math.absf" if isinstance(x.type, ir.Float) else "math.absi", x)


def _hypot(ctx: Context, x: Value, y: Value) -> Value:
    """Very large or small sides are scaled by a power of two, which is exact, so that their squares fit."""
    b = ctx.b
    assert isinstance(x.type, ir.Float)
    sixteenth = _LARGEST_EXPONENTS[x.type.bits] // 16
    two = Fraction(2) if x.type.bits > 64 else 2.0
    small, large, down, up = (b.number(two ** (n * sixteenth), x.type) for n in (-5, 5, -11, 11))
    longer = b.binary("arith.maxnumf", _abs(ctx, x), _abs(ctx, y))
    scale = b.select(b.compare("<", longer, small), up, b.number(1, x.type))
    scale = b.select(b.compare(">", longer, large), down, scale)
    squares = (b.arithmetic("*", side := b.arithmetic("*", given, scale), side) for given in (x, y))
    return b.arithmetic("/", b.unary("math.sqrt", b.arithmetic("+", *squares)), scale)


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
    all_out = b.binary(name, i, i.type.bits - 1) if name == "arith.shrsi" else b.zero(i.type)
    return b.select(_as_unsigned("ult", ctx, count, _width(ctx, i)), b.binary(name, i, count), all_out)


def _ishft(ctx: Context, i: Value, count: Value) -> Value:
    left, right = _shift("arith.shli", ctx, i, count), _shift("arith.shrui", ctx, i, _abs(ctx, count))
    return ctx.b.select(ctx.b.compare("<", count, 0), right, left)


def _bit(ctx: Context, i: Value, position: Value) -> Value:
    """A position that is out of range wraps around, or LLVM could drop the code that uses the result."""
    b, last = ctx.b, ctx.b.arithmetic("-", _width(ctx, i), 1)
    return b.binary(
        "arith.shli", b.number(1, i.type), b.binary("arith.andi", b.convert(position, i.type), last)
    )


def _not(ctx: Context, i: Value) -> Value:
    return ctx.b.binary("arith.xori", i, -1)


def _ibits(ctx: Context, i: Value, position: Value, length: Value) -> Value:
    mask = _not(ctx, _shift("arith.shli", ctx, ctx.b.number(-1, i.type), length))
    return ctx.b.binary("arith.andi", _shift("arith.shrui", ctx, i, position), mask)


def _mask(ctx: Context, name: str, type_: ir.Type, count: Value) -> Value:
    return _not(
        ctx, _shift("arith.shrui" if name == "maskl" else "arith.shli", ctx, ctx.b.number(-1, type_), count)
    )


def _width(ctx: Context, i: Value) -> Value:
    assert isinstance(i.type, ir.Integer)
    return ctx.b.number(i.type.bits, i.type)


def _merge_bits(ctx: Context, i: Value, j: Value, mask: Value) -> Value:
    b, mask = ctx.b, ctx.b.convert(mask, i.type)
    return b.binary(
        "arith.ori",
        b.binary("arith.andi", i, mask),
        b.binary("arith.andi", b.convert(j, i.type), _not(ctx, mask)),
    )


def _ishftc(ctx: Context, i: Value, count: Value, size: Value | None = None) -> Value:
    b = ctx.b
    size = b.convert(size, i.type) if size else _width(ctx, i)
    left, mask = _modulo(ctx, b.convert(count, i.type), size), _mask(ctx, "maskr", i.type, size)
    wrapped = _shift("arith.shrui", ctx, b.binary("arith.andi", i, mask), b.arithmetic("-", size, left))
    return _merge_bits(ctx, b.binary("arith.ori", _shift("arith.shli", ctx, i, left), wrapped), i, mask)


def _dshiftl(ctx: Context, i: Value, j: Value, count: Value) -> Value:
    rest = ctx.b.arithmetic("-", _width(ctx, i), ctx.b.convert(count, i.type))
    return ctx.b.binary(
        "arith.ori",
        _shift("arith.shli", ctx, i, count),
        _shift("arith.shrui", ctx, ctx.b.convert(j, i.type), rest),
    )


def _dshiftr(ctx: Context, i: Value, j: Value, count: Value) -> Value:
    return _dshiftl(ctx, i, j, ctx.b.arithmetic("-", _width(ctx, i), ctx.b.convert(count, i.type)))


def _as_unsigned(predicate: str, ctx: Context, i: Value, j: Value) -> Value:
    widest = widest_type(i, j)
    i, j = (
        bits if bits.type == widest else ctx.b.value("arith.extui", widest, value=bits) for bits in (i, j)
    )
    return ctx.b.value("arith.cmpi", ir.I1, predicate=predicate, lhs=i, rhs=j)


def moved_bits(ctx: Context, source: Value, position: Value, length: Value, into: Value, at: Value) -> Value:
    """What `mvbits` stores."""
    bits = _ibits(ctx, source, position, length), _mask(ctx, "maskr", into.type, length)
    field, mask = (_shift("arith.shli", ctx, pattern, at) for pattern in bits)
    return _merge_bits(ctx, field, into, mask)


_OF_COMPLEX = ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
_INVERSES = ("asin", "acos", "atan", "asinh", "acosh", "atanh")
_SAME_NAME = "sqrt sin cos tan asin acos sinh cosh tanh asinh acosh atanh exp log log10 erf erfc"
_ROUNDINGS = {"aint": "trunc", "anint": "round", "nint": "round", "floor": "floor", "ceiling": "ceil"}
_BIT_COUNTS = {"popcnt": "ctpop", "leadz": "ctlz", "trailz": "cttz"}
_SHIFTS = {"shiftl": "arith.shli", "shiftr": "arith.shrui", "shifta": "arith.shrsi"}

_RULES: dict[str, Rule] = {
    **{name: Rule("real", _unary(f"math.{name}")) for name in _SAME_NAME.split()},
    **{name: Rule("real", _unary(f"math.{op}")) for name, op in _ROUNDINGS.items()},
    **{name: Rule("integer", _unary(f"math.{op}")) for name, op in _BIT_COUNTS.items()},
    **{name: Rule("integer", partial(_shift, op)) for name, op in _SHIFTS.items()},
    **{name: Rule("integer real character", partial(_extreme, name)) for name in ("max", "min")},
    **{f"a{name}0": Rule("integer", partial(_extreme, name)) for name in ("max", "min")},
    **{f"{name}1": Rule("real", partial(_extreme, name)) for name in ("max", "min")},
    # Their other names, such as `and`, also take logical values.
    **{name: Rule("integer logical", partial(_combined, name)) for name in ("iand", "ior", "ieor")},
    "abs": Rule("integer real complex", _abs),
    "mod": Rule("integer real", _mod),
    "modulo": Rule("integer real", _modulo),
    "sign": Rule("integer real", _sign),
    "dim": Rule("integer real", _dim),
    "atan": Rule("real", _atan),
    "atan2": Rule("real", _atan),
    "hypot": Rule("real", lambda ctx, x, y: _hypot(ctx, x, ctx.b.convert(y, x.type))),
    "dprod": Rule(
        "real", lambda ctx, x, y: ctx.b.arithmetic("*", ctx.b.convert(x, ir.F64), ctx.b.convert(y, ir.F64))
    ),
    "isnan": Rule("real", lambda ctx, x: ctx.b.compare("/=", x, x)),
    "aimag": Rule("complex", lambda ctx, z: ctx.b.complex_part(z, 1)),
    "conjg": Rule("complex", lambda ctx, z: operations.conjugate(ctx, z)),
    "not": Rule("integer", _not),
    **{f"b{name}": Rule("integer", partial(_as_unsigned, f"u{name}")) for name in ("ge", "gt", "le", "lt")},
    "poppar": Rule("integer", lambda ctx, i: ctx.b.binary("arith.andi", ctx.b.unary("math.ctpop", i), 1)),
    "merge_bits": Rule("integer", _merge_bits),
    "ishftc": Rule("integer", _ishftc),
    "dshiftl": Rule("integer", _dshiftl),
    "dshiftr": Rule("integer", _dshiftr),
    "ishft": Rule("integer", _ishft),
    "ibits": Rule("integer", _ibits),
    "ibset": Rule("integer", lambda ctx, i, at: ctx.b.binary("arith.ori", i, _bit(ctx, i, at))),
    "ibclr": Rule("integer", lambda ctx, i, at: ctx.b.binary("arith.andi", i, _not(ctx, _bit(ctx, i, at)))),
    "btest": Rule(
        "integer", lambda ctx, i, at: ctx.b.compare("/=", ctx.b.binary("arith.andi", i, _bit(ctx, i, at)), 0)
    ),
}


def _complex(ctx: Context, expr: IntrinsicCall, values: list[Value]) -> Value:
    part = scalar_type(ctx, expr.type.part)
    parts = (
        operations.complex_parts(ctx, values[0])
        if isinstance(values[0].type, ir.Complex)
        else (*values, ctx.b.zero(part))
    )
    return ctx.b.complex(ctx.b.convert(parts[0], part), ctx.b.convert(parts[1], part))


def merge(ctx: Context, call: IntrinsicCall) -> Value:
    yes, no, mask = (required(call, position) for position in range(3))
    if mask.type.category != "logical":
        ctx.refuse("the mask of `merge` is not logical")
    values = [ctx.value(choice) for choice in (yes, ctx.typer.converted(no, yes.type))]
    if yes.type.category == "character":
        values = [strings.descriptor(ctx, strings.parts(ctx, string)) for string in values]
    return ctx.b.select(ctx.value(mask), *values)


def function(ctx: Context, expr: IntrinsicCall) -> Value:
    given = [actual for actual in expr.arguments if actual is not None]
    if expr.name.startswith("ieee_support_"):  # The answer is the same for every kind.
        given = given[:1]
    if expr.name in ("cmplx", "dcmplx", "complex") and all(actual.type.is_numeric for actual in given):
        return _complex(ctx, expr, [ctx.value(actual) for actual in given])
    categories = [actual.type.category for actual in given]
    if categories == ["complex"] and expr.name in (*_OF_COMPLEX, *_INVERSES):
        return library.in_double(ctx, f"complex_{expr.name}", ctx.value(given[0]))
    if expr.name in ("maskl", "maskr"):
        return _mask(ctx, expr.name, scalar_type(ctx, expr.type), ctx.value(given[0]))
    rule = _RULES.get(expr.name) or real_functions.RULES.get(expr.name) or ieee.RULES.get(expr.name)
    if rule is None:
        ctx.refuse(f"the intrinsic `{expr.name}` is not supported")
    wanted = (
        rule.categories.split(", ")[: len(given)] if "," in rule.categories else [categories[0]] * len(given)
    )
    if categories[0] not in rule.categories or categories != wanted:
        ctx.refuse(f"`{expr.name}` of {' and '.join(str(actual.type) for actual in given)} is not supported")
    result = rule.emit(ctx, *(ctx.value(actual) for actual in given))
    if expr.name == "ieee_class":
        return ctx.b.insert(ctx.b.undefined(scalar_type(ctx, expr.type)), result, 0)
    return result
