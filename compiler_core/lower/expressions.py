"""Scalar expressions. A logical value is an `i1` until it is stored."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import calls, constructors, designators, lifetime, strings
from compiler_core.lower.intrinsics import elemental as intrinsics
from compiler_core.lower.storage import ArrayPlace, Register, contiguous_array, spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.operators import COMPARISONS
from compiler_core.sema.typed import Expr
from compiler_core.sema.types import character

_CONNECTIVES = {".and.": "arith.andi", ".or.": "arith.ori", ".neqv.": "arith.xori"}
_LARGEST_EXPANDED_POWER = 8


@dataclass(frozen=True, slots=True)
class Computed(Expr):
    """An operand whose value is at hand, so that scalar lowering also serves for one element of an array."""

    value: Value


def with_operands(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """A scalar copy of an operation or call, with each operand changed."""
    match expr:
        case typed.Unary():
            return replace(expr, rank=0, operand=change(expr.operand))
        case typed.Binary():
            return replace(expr, rank=0, left=change(expr.left), right=change(expr.right))
        case typed.ComplexPart():
            return replace(expr, rank=0, base=change(expr.base))
        case typed.IntrinsicCall() | typed.Call():
            return replace(expr, rank=0, arguments=tuple(each and change(each) for each in expr.arguments))
    return expr


def from_memory(ctx: Context, stored: Value) -> Value:
    if isinstance(stored.type, ir.Char):
        return spilled(ctx.b, stored)
    return ctx.b.convert(stored, ir.I1) if isinstance(stored.type, ir.Logical) else stored


def load(ctx: Context, address: Value, hint: str = "") -> Value:
    return address if strings.is_string(address) else from_memory(ctx, ctx.b.load(address, hint))


def store(ctx: Context, new: Value, address: Value) -> None:
    if strings.is_string(address):
        strings.assign(ctx, strings.parts(ctx, address), strings.parts(ctx, new))
    else:
        ctx.b.store(ctx.b.convert(new, ir.pointee(address.type)), address)


def stored_value(ctx: Context, expr: Expr) -> Value:
    return ctx.b.convert(value(ctx, expr), scalar_type(ctx, expr.type))


def index(ctx: Context, expr: Expr) -> Value:
    return ctx.b.index(value(ctx, expr))


def literal(constant: typed.Const) -> object:
    """As the builder takes constants."""
    values = tuple(each.encode("latin-1") if isinstance(each, str) else each for each in constant.values)
    return values if constant.rank else values[0]


def read_only(ctx: Context, constant: typed.Const) -> Value:
    """The address of a constant array or string."""
    element = scalar_type(ctx, constant.type)
    type_ = ir.Array(constant.shape, element) if constant.rank else element
    digest = hashlib.sha256(f"{type_}{constant.spelling}".encode()).hexdigest()[:12]
    symbol = f"_QQro.{constant.name or ('array' if constant.rank else 'string')}.{digest}"
    declared = "any" if ctx.side == "device" else None
    ctx.b.global_(symbol, type_, literal(constant), constant=True, declare_target=declared)
    return ctx.b.address_of(symbol, type_, constant.name)


def constant_array(ctx: Context, constant: typed.Const) -> ArrayPlace:
    extents, lowers = (
        [ctx.b.index(n) for n in numbers] for numbers in (constant.shape, constant.lower_bounds)
    )
    return contiguous_array(ctx.b, read_only(ctx, constant), extents, lowers)


def value(ctx: Context, expr: Expr) -> Value:
    if expr.rank:
        ctx.refuse("an array stands where a scalar is expected")
    b = ctx.b
    match expr:
        case Computed():
            return expr.value
        case typed.Const() if expr.type.category == "character":
            return read_only(ctx, replace(expr, type=character(len(str(expr.value)))))
        case typed.Const():
            type_ = ir.I1 if expr.type.category == "logical" else scalar_type(ctx, expr.type)
            return b.constant(literal(expr), type_)
        case typed.Var() if isinstance(storage := ctx.storage_of(expr.variable), Register):
            return storage.value
        case typed.Var() | typed.Index() | typed.Field() | typed.Substring() | designators.Addressed():
            entity = typed.named_entity(expr.base if isinstance(expr, typed.Index) else expr)
            return load(ctx, designators.address(ctx, expr), f"{entity.name}.value" if entity else "")
        case typed.Unary():
            return _unary(ctx, expr)
        case typed.Binary():
            return _binary(ctx, expr)
        case typed.ComplexPart():
            return b.complex_part(value(ctx, expr.base), int(expr.imaginary))
        case typed.IntrinsicCall():
            return intrinsics.call(ctx, expr)
        case typed.Call():
            return calls.scalar_result(ctx, expr)
        case typed.Let():
            arguments = [Register(value(ctx, each)) for each in expr.values]
            return value(ctx.binding(dict(zip(expr.dummies, arguments, strict=True))), expr.body)
        case typed.StructureConstructor():
            return constructors.structure(ctx, expr)
    ctx.refuse(expr.type.reason or "this kind of expression is not supported")


def _unary(ctx: Context, expr: typed.Unary) -> Value:
    b, operand = ctx.b, value(ctx, expr.operand)
    match expr.operator, expr.type.category:
        case _, "character":
            string = strings.parts(ctx, operand)
            length = string.length if expr.type.length is None else b.index(expr.type.length)
            return strings.whole(ctx, strings.resized(ctx, string, length))
        case "()", "derived":
            return lifetime.independent(ctx, expr.type, operand)
        case ("()", _) | ("convert", "logical"):
            return operand
        case "convert", "complex":
            part = scalar_type(ctx, expr.type.part)
            parts = (
                complex_parts(ctx, operand)
                if isinstance(operand.type, ir.Complex)
                else (operand, b.zero(part))
            )
            return b.complex(*(b.convert(each, part) for each in parts))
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


def _binary(ctx: Context, expr: typed.Binary) -> Value:
    return operation(ctx, expr.operator, value(ctx, expr.left), value(ctx, expr.right))


def operation(ctx: Context, symbol: str, left: Value, right: Value) -> Value:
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
