"""The intrinsic operators and conversions, on scalars."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import lifetime, strings
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.operators import COMPARISONS

_CONNECTIVES = {".and.": "arith.andi", ".or.": "arith.ori", ".neqv.": "arith.xori"}
_LARGEST_EXPANDED_POWER = 8


def unary(ctx: Context, expr: typed.Unary) -> Value:
    b, operand = ctx.b, ctx.value(expr.operand)
    match expr.operator, expr.type.category:
        case _, "character":
            string = strings.parts(ctx, operand)
            length = string.length if expr.type.length is None else b.index(expr.type.length)
            return strings.as_value(ctx, strings.resized(ctx, string, length))
        case "()", "derived" if not expr.type.polymorphic:
            return lifetime.deep_copy(ctx, expr.type, operand)
        case "convert", "logical" if expr.operand.type.category == "integer":
            return b.compare("/=", operand, 0)
        case "convert", "integer" if expr.operand.type.category == "logical":
            return b.value("arith.extui", scalar_type(ctx, expr.type), value=operand)
        case ("()", _) | ("convert", "logical"):
            return operand
        case "convert", "complex":
            part = scalar_type(ctx, expr.type.part)
            parts = (
                complex_parts(ctx, operand)
                if isinstance(operand.type, ir.Complex)
                else (operand, b.zero(part))
            )
            return b.complex(*(b.convert(given, part) for given in parts))
        case "convert", _:
            real = b.complex_part(operand, 0) if isinstance(operand.type, ir.Complex) else operand
            return b.convert(real, scalar_type(ctx, expr.type))
        case ".not.", _:
            return b.binary("arith.xori", operand, 1)
        case _, "integer":
            return b.arithmetic("-", b.zero(operand.type), operand)
    return b.unary("fir.negc" if expr.type.category == "complex" else "arith.negf", operand)


def complex_parts(ctx: Context, number: Value) -> tuple[Value, Value]:
    return ctx.b.complex_part(number, 0), ctx.b.complex_part(number, 1)


def binary(ctx: Context, symbol: str, left: Value, right: Value) -> Value:
    b = ctx.b
    if strings.is_string(left):
        return strings.operation(ctx, symbol, strings.parts(ctx, left), strings.parts(ctx, right))
    if symbol == "**":
        return _power(ctx, left, right)
    if symbol in _CONNECTIVES:
        return b.binary(_CONNECTIVES[symbol], left, right)
    if symbol == ".eqv.":
        return b.compare("==", left, right)
    if symbol not in COMPARISONS:
        return b.arithmetic(symbol, left, right)
    if not isinstance(left.type, ir.Complex):
        return b.compare(symbol, left, right)
    pairs = zip(complex_parts(ctx, left), complex_parts(ctx, right), strict=True)
    return b.binary(
        "arith.andi" if symbol == "==" else "arith.ori", *(b.compare(symbol, *pair) for pair in pairs)
    )


def _power(ctx: Context, base: Value, exponent: Value) -> Value:
    b = ctx.b
    if isinstance(exponent.type, ir.Integer) and exponent.constant in range(1, _LARGEST_EXPANDED_POWER + 1):
        result = base
        for bit in f"{exponent.constant:b}"[1:]:
            result = b.arithmetic("*", result, result)
            result = b.arithmetic("*", result, base) if bit == "1" else result
        return result
    if isinstance(base.type, ir.Complex):
        routine = "complex_whole_power" if isinstance(exponent.type, ir.Integer) else "complex_power"
        return library.in_double(ctx, routine, base, exponent)
    if isinstance(base.type, ir.Integer):
        return b.binary("math.ipowi", base, exponent)
    return b.value(
        "math.fpowi" if isinstance(exponent.type, ir.Integer) else "math.powf",
        base.type,
        lhs=base,
        rhs=exponent,
    )


def conjugate(ctx: Context, number: Value) -> Value:
    real, imaginary = complex_parts(ctx, number)
    return ctx.b.complex(real, ctx.b.unary("arith.negf", imaginary))
