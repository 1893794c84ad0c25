"""Arithmetic, conversions and maths."""

from __future__ import annotations

from compiler_core.codegen import arrays
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.writer import Operand, Writer, i1
from compiler_core.ir import Op, Unsupported
from compiler_core.ir import types as t
from compiler_core.ir.names import quote

HANDLERS = Handlers()

_INSTRUCTIONS = {
    **{f"arith.{name}i": name for name in ("add", "sub", "mul", "and", "or", "xor", "shl")},
    **{f"arith.{name}f": f"f{name}" for name in ("add", "sub", "mul")},
    **{f"arith.{name}{sign}i": sign + name for name in ("div", "rem") for sign in "su"},
    "arith.divf": "fdiv",
    "arith.shrsi": "ashr",
    "arith.shrui": "lshr",
}
_INTRINSICS = {
    **{f"math.{name}": name for name in ("sqrt", "floor", "ceil", "trunc", "round", "roundeven")},
    **{f"math.{name}": name for name in ("copysign", "ctpop", "ctlz", "cttz")},
    **{f"arith.{name}f": name for name in ("minnum", "maxnum", "minimum", "maximum")},
    "arith.minsi": "smin",
    "arith.maxsi": "smax",
    "math.absf": "fabs",
    "math.absi": "abs",
}
_VECTORISED_SAFELY = {"maxnum": "maximumnum", "minnum": "minimumnum"}
"""All pass over a NaN. LLVM 22 aborts on some loops that reduce with `maxnum`, such as over 31 reals."""
_HAVE_POISON_FLAG = ("abs", "ctlz", "cttz")
_LIBRARY = {
    **{f"math.{name}": name for name in ("sin", "cos", "tan", "asin", "acos", "atan", "atan2")},
    **{f"math.{name}": name for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")},
    **{f"math.{name}": name for name in ("exp", "log", "log10", "erf", "erfc")},
    "math.powf": "pow",
    "arith.remf": "fmod",
}
C_MATHS = frozenset(
    {
        *_LIBRARY.values(),
        *("tgamma", "lgamma", "hypot", "j0", "j1", "y0", "y1", "nextafter", "fma", "sqrt", "cbrt", "fabs"),
        *("exp2", "exp10", "expm1", "log2", "log1p", "logb", "fdim", "fmin", "fmax", "copysign", "remainder"),
        *("floor", "ceil", "trunc", "round", "rint", "nearbyint", "ldexp", "scalbn", "ilogb"),
    }
)
"""The C functions that every target's maths library has."""


def call_maths(frame: Frame, function: str, type_: t.Type, *arguments: Operand) -> Operand:
    assert isinstance(type_, t.Float)
    out, bits = frame.out, max(type_.bits, 32)
    spelled = frame.types.llvm(t.Float(bits))
    widened = [out.cast("fpext", argument, spelled) for argument in arguments]
    result = out.call(spelled, frame.unit.target.maths_names[bits].format(function), *widened)
    return out.cast("fptrunc", result, arguments[0].type)


def _operands(frame: Frame, op: Op) -> list[Operand]:
    return [frame.operand(op, key) for key in ("value", "lhs", "rhs") if key in op.operands]


@HANDLERS.of("arith.constant")
def _constant(frame: Frame, op: Op) -> Operand:
    return frame.types.number(op.attributes["value"], op.result.type)


@HANDLERS.of("fir.undefined")
def _undefined(frame: Frame, op: Op) -> Operand:
    return Operand(frame.result_type(op), "undef")


@HANDLERS.of("fir.zero_bits", "fir.absent")
def _zero(frame: Frame, op: Op) -> Operand:
    return Operand(frame.result_type(op), "zeroinitializer")


@HANDLERS.of("fir.string_lit")
def _string(frame: Frame, op: Op) -> Operand:
    return Operand(frame.result_type(op), "c" + quote(op.attributes["text"]))


@HANDLERS.of(*_INSTRUCTIONS)
def _instruction(frame: Frame, op: Op) -> Operand:
    lhs, rhs = _operands(frame, op)
    flag = " nsw" * (op.result in frame.unit.without_overflow)
    return frame.out.binary(_INSTRUCTIONS[op.name] + flag, lhs, rhs, op.result.hint)


@HANDLERS.of(*_INTRINSICS)
def _intrinsic(frame: Frame, op: Op) -> Operand:
    name = _INTRINSICS[op.name]
    if op.result.type in (t.F32, t.F64) and not frame.unit.target.is_gpu:
        name = _VECTORISED_SAFELY.get(name, name)
    flags = [i1(False)] if name in _HAVE_POISON_FLAG else []
    return frame.out.intrinsic(name, *_operands(frame, op), *flags)


@HANDLERS.of(*_LIBRARY)
def _library(frame: Frame, op: Op) -> Operand:
    return call_maths(frame, _LIBRARY[op.name], op.result.type, *_operands(frame, op))


@HANDLERS.of("arith.floordivsi")
def _floor_division(frame: Frame, op: Op) -> Operand:
    out, (lhs, rhs) = frame.out, _operands(frame, op)
    inexact = out.compare("ne", out.binary("srem", lhs, rhs), 0)
    negative = out.compare("slt", out.binary("xor", lhs, rhs), 0)
    excess = out.cast("zext", out.binary("and", inexact, negative), lhs.type)
    return out.binary("sub", out.binary("sdiv", lhs, rhs), excess)


def _negated(out: Writer, value: Operand) -> Operand:
    return out.value(value.type, f"fneg {value}")


@HANDLERS.of("arith.negf")
def _negate(frame: Frame, op: Op) -> Operand:
    return _negated(frame.out, frame.operand(op, "value"))


@HANDLERS.of("fir.no_reassoc")
def _parentheses(frame: Frame, op: Op) -> Operand:
    return frame.operand(op, "value")


@HANDLERS.of("arith.cmpi", "arith.cmpf")
def _compare(frame: Frame, op: Op) -> Operand:
    lhs, rhs = _operands(frame, op)
    return frame.out.value("i1", f"{op.name[-1]}cmp {op.attributes['predicate']} {lhs}, {rhs.text}")


@HANDLERS.of("arith.select")
def _select(frame: Frame, op: Op) -> Operand:
    lhs, rhs = _operands(frame, op)
    return frame.out.select(frame.operand(op, "condition"), lhs, rhs)


@HANDLERS.of("arith.bitcast", "arith.extui")
def _cast(frame: Frame, op: Op) -> Operand:
    instruction = "zext" if op.name == "arith.extui" else "bitcast"
    return frame.out.cast(instruction, frame.operand(op, "value"), frame.result_type(op))


@HANDLERS.of("fir.convert", "fir.rebox_assumed_rank")
def _convert(frame: Frame, op: Op) -> Operand:
    source, result = op.operand("value").type, op.result.type
    return frame.narrow_counters.get(op) or convert(frame, frame.operand(op, "value"), source, result)


def convert(frame: Frame, value: Operand, source: t.Type, result: t.Type) -> Operand:
    out, spelled = frame.out, frame.types.llvm(result)
    match source, result:
        case _ if source == result:
            return value
        case (t.Logical(), t.Logical() | t.Integer()) | (t.Integer(), t.Logical()):
            return out.cast("zext", out.compare("ne", value, 0), spelled)
        case t.Integer(bits), t.Integer():
            return out.resize(value, spelled, "zext" if bits == 1 else "sext")
        case t.Integer(bits), t.Float():
            return out.cast("uitofp" if bits == 1 else "sitofp", value, spelled)
        case t.Float(), t.Integer():
            # Out of range the result is arbitrary, but must not poison what is computed from it.
            return out.value(spelled, f"freeze {out.cast('fptosi', value, spelled)}")
        case t.Float(bits), t.Float(result_bits):
            return out.cast("fpext" if bits < result_bits else "fptrunc", value, spelled)
        case t.Complex(part), t.Complex(result_part):
            return out.pack(
                [convert(frame, operand, part, result_part) for operand in _parts(frame, value, source)]
            )
        case t.Address(), t.Integer():
            return out.cast("ptrtoint", value, spelled)
        case t.Integer(), t.Address():
            return out.cast("inttoptr", value, spelled)
        case t.Box(), t.Box():
            return arrays.converted(frame, value, source, result)
        case _ if value.type == spelled:
            return value
    raise Unsupported(None, f"{source} cannot be converted to {result}")


def flat_position(type_: t.Type, position: tuple[int, ...]) -> int:
    """Arrays are flat in LLVM, so a position in any aggregate is one index."""
    index = position[-1]
    if isinstance(type_, t.Array):
        for extent, subscript in zip(type_.extents[-2::-1], position[-2::-1], strict=True):
            index = index * (extent or 0) + subscript
    elif len(position) > 1:
        raise Unsupported(None, "a part of a part of a value cannot be addressed at once")
    return index


@HANDLERS.of("fir.insert_value")
def _insert(frame: Frame, op: Op) -> Operand:
    index = flat_position(op.result.type, op.attributes["position"])
    return frame.out.insert(frame.operand(op, "aggregate"), frame.operand(op, "value"), index)


@HANDLERS.of("fir.extract_value")
def _extract(frame: Frame, op: Op) -> Operand:
    index = flat_position(op.operand("aggregate").type, op.attributes["position"])
    return frame.out.extract(frame.operand(op, "aggregate"), frame.result_type(op), index)


def _parts(frame: Frame, value: Operand, type_: t.Type) -> list[Operand]:
    parts = enumerate(frame.types.fields(type_))
    return [frame.out.extract(value, frame.types.llvm(part), at) for at, part in parts]


@HANDLERS.of("fir.addc", "fir.subc", "fir.mulc", "fir.divc", "fir.negc")
def _complex(frame: Frame, op: Op) -> Operand:
    out = frame.out
    parts = [part for operand in _operands(frame, op) for part in _parts(frame, operand, op.result.type)]
    if op.name == "fir.negc":
        return out.pack([_negated(out, part) for part in parts])
    a, b, c, d = parts
    if op.name == "fir.divc":
        return _complex_quotient(out, a, b, c, d)
    if op.name == "fir.mulc":
        return out.pack([_cross(out, "fsub", a, c, b, d), _cross(out, "fadd", a, d, b, c)])
    instruction = "fadd" if op.name == "fir.addc" else "fsub"
    return out.pack([out.binary(instruction, a, c), out.binary(instruction, b, d)])


def _cross(out: Writer, join: str, a: Operand, b: Operand, c: Operand, d: Operand) -> Operand:
    return out.binary(join, out.binary("fmul", a, b), out.binary("fmul", c, d))


def _complex_quotient(out: Writer, a: Operand, b: Operand, c: Operand, d: Operand) -> Operand:
    """(a + bi) / (c + di) by Smith's method, which does not overflow where the quotient does not."""
    steep = out.value("i1", f"fcmp olt {out.intrinsic('fabs', c)}, {out.intrinsic('fabs', d).text}")
    # Multiplying both by -i makes the divisor's real part the larger one.
    a, b = out.select(steep, b, a), out.select(steep, _negated(out, a), b)
    c, d = out.select(steep, d, c), out.select(steep, _negated(out, c), d)
    ratio = out.binary("fdiv", d, c)
    divisor, real, imaginary = (
        out.binary(join, first, out.binary("fmul", second, ratio))
        for join, first, second in (("fadd", c, d), ("fadd", a, b), ("fsub", b, a))
    )
    return out.pack([out.binary("fdiv", real, divisor), out.binary("fdiv", imaginary, divisor)])


@HANDLERS.of("math.fpowi", "math.ipowi")
def _integer_power(frame: Frame, op: Op) -> Operand:
    """By repeated squaring. The optimiser unrolls it for a constant exponent."""
    out, (base, exponent) = frame.out, _operands(frame, op)
    multiply = "fmul" if op.name == "math.fpowi" else "mul"
    one = frame.types.number(1, op.result.type)
    size = out.intrinsic("abs", exponent, i1(False))
    length = out.binary("sub", size.like(int(size.type[1:])), out.intrinsic("ctlz", size, i1(False)))
    product_at, square_at = out.spill(one), out.spill(base)
    with out.loop(size.like(0), length, 1, "bit") as bit:
        product, square = out.load(base.type, product_at), out.load(base.type, square_at)
        is_set = out.cast("trunc", out.binary("lshr", size, bit), "i1")
        out.store(out.select(is_set, out.binary(multiply, product, square), product), product_at)
        out.store(out.binary(multiply, square, square), square_at)
    power = out.load(base.type, product_at)
    if op.name == "math.fpowi":
        inverse = out.binary("fdiv", one, power)
    else:
        inverse = out.select(out.compare("eq", out.intrinsic("abs", base, i1(False)), 1), power, 0)
    return out.select(out.compare("slt", exponent, 0), inverse, power)
