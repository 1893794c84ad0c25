"""Constant folding of operators, conversions and subscripts. What cannot be folded exactly is left alone."""

from __future__ import annotations

import itertools
import math
import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from compiler_core.project import limits
from compiler_core.sema.typed import (
    Binary,
    Const,
    Expr,
    Index,
    Invalid,
    Scalar,
    Triplet,
    Unary,
    integer_value,
    invalid,
    scalar,
)
from compiler_core.sema.types import Type

POWER_TOO_LARGE = invalid(f"the exponent of this constant power is above the limit of {limits.EXPONENT}")
TOO_MANY_ELEMENTS = invalid(
    f"a constant has more than the limit of {limits.FOLDED_ELEMENTS:,} elements or characters"
)


def truncated_quotient(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _divide(left: Any, right: Any) -> Any:
    return truncated_quotient(left, right) if isinstance(left, int) else left / right


def _power(base: Any, exponent: Any) -> Any:
    if not isinstance(base, int):
        return base**exponent if isinstance(base, complex) else math.pow(base, exponent)
    if abs(base) == 1:
        return base ** (exponent % 2)
    if exponent > limits.EXPONENT:
        raise OverflowError
    return base**exponent if exponent >= 0 else truncated_quotient(1, base)


def _comparison(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        if isinstance(left, str):
            return test(left.ljust(len(right)), right.ljust(len(left)))
        return test(left, right)

    return compare


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "**": _power,
    "//": operator.add,
    "==": _comparison(operator.eq),
    "/=": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    ".and.": operator.and_,
    ".or.": operator.or_,
    ".eqv.": operator.eq,
    ".neqv.": operator.ne,
}


def _rounded(value: float, kind: int) -> float:
    result: float = struct.unpack("f", struct.pack("f", value))[0] if kind == 4 else value
    if not math.isfinite(result):
        raise OverflowError
    return result


def represent(value: Any, type_: Type) -> Scalar:
    """`value` as the machine would hold it in `type_`. Raises `OverflowError` if it does not fit."""
    match type_.category:
        case "integer":
            whole = int(value.real)
            if not -(2 ** (8 * type_.kind - 1)) <= whole < 2 ** (8 * type_.kind - 1):
                raise OverflowError
            return whole
        case "real":
            return _rounded(float(value.real), type_.kind)
        case "complex":
            return complex(_rounded(float(value.real), type_.kind), _rounded(float(value.imag), type_.kind))
        case "logical":
            return bool(value)
    if not fits(type_, 1):
        raise OverflowError
    return str(value) if type_.length is None else str(value)[: type_.length].ljust(type_.length)


def fits(type_: Type, elements: int) -> bool:
    """Whether a constant of this size is within the limit."""
    return elements * (type_.length or 1) <= limits.FOLDED_ELEMENTS


def is_exact(type_: Type) -> bool:
    """Python's floats can stand for reals of kinds 4 and 8 only."""
    return type_.category not in ("real", "complex") or type_.kind in (4, 8)


def elementwise(function: Callable[..., Any], type_: Type, arguments: Sequence[Expr]) -> Const | None:
    constants = [argument for argument in arguments if isinstance(argument, Const)]
    if len(constants) < len(arguments) or not is_exact(type_):
        return None
    shapes = {constant.shape for constant in constants if constant.rank}
    if len(shapes) > 1:
        return None
    shape = shapes.pop() if shapes else ()
    if not fits(type_, math.prod(shape)):
        return None
    columns = [constant.values * (1 if constant.rank else math.prod(shape)) for constant in constants]
    try:
        values = tuple(represent(function(*row), type_) for row in zip(*columns, strict=True))
    except (ArithmeticError, ValueError, TypeError, AttributeError):  # The last two for a wrong type.
        return None
    return Const(type_, len(shape), values, shape)


def binary(type_: Type, symbol: str, left: Expr, right: Expr) -> Expr:
    if symbol == "**" and abs(integer_value(left) or 0) > 1 and (integer_value(right) or 0) > limits.EXPONENT:
        return POWER_TOO_LARGE
    folded = is_exact(left.type) and elementwise(_OPERATORS[symbol], type_, (left, right))
    return folded or Binary(type_, max(left.rank, right.rank), symbol, left, right)


def unary(symbol: str, operand: Expr) -> Expr:
    functions: dict[str, Callable[..., Any]] = {"-": operator.neg, ".not.": operator.not_, "()": lambda x: x}
    if (
        isinstance(operand, Const)
        and operand.type.category == "real"
        and not is_exact(operand.type)
        and all(operand.values)
    ):
        return Const(operand.type, operand.rank, tuple(map(functions[symbol], operand.values)), operand.shape)
    folded = elementwise(functions[symbol], operand.type, (operand,))
    return folded or Unary(operand.type, operand.rank, symbol, operand)


def from_bits(bits: int, type_: Type) -> Expr:
    """What a BOZ constant means as an integer or a real."""
    data = (bits % 2 ** (8 * type_.kind)).to_bytes(type_.kind, "little")
    if type_.category == "integer":
        return scalar(type_, int.from_bytes(data, "little", signed=True))
    if type_.category == "real" and is_exact(type_):
        return scalar(type_, struct.unpack("<f" if type_.kind == 4 else "<d", data)[0])
    return invalid(f"a BOZ constant cannot be converted to {type_}")


def convert(operand: Expr, type_: Type) -> Expr:
    if isinstance(operand, Const) and operand.type.category == "boz":
        return from_bits(int(str(operand.value)), type_)
    if operand.type.category == type_.category == "character" and type_.length is None:
        return operand
    if (
        isinstance(operand, Const)
        and type_.category == "real"
        and not is_exact(type_)
        and operand.type.category != "complex"
        and operand.type.kind <= type_.kind
    ):
        return replace(operand, type=type_, name="")
    if operand.type == type_ or isinstance(operand, Invalid):
        return operand
    return elementwise(lambda x: x, type_, (operand,)) or Unary(type_, operand.rank, "convert", operand)


def _positions(subscript: Expr | Triplet, lower: int, extent: int) -> Iterable[Any] | None:
    if not isinstance(subscript, Triplet):
        return subscript.values if isinstance(subscript, Const) else None
    first = integer_value(subscript.lower) if subscript.lower else lower
    last = integer_value(subscript.upper) if subscript.upper else lower + extent - 1
    stride = integer_value(subscript.stride) if subscript.stride else 1
    if first is None or last is None or not stride:
        return None
    return itertools.islice(range(first, last + (1 if stride > 0 else -1), stride), extent + 1)


def subscripted(node: Index) -> Expr:
    base = node.base
    if not isinstance(base, Const):
        return node
    offsets, shape, size = [0], [], 1
    for subscript, lower, extent in zip(
        node.subscripts, base.lower_bounds or itertools.repeat(1), base.shape, strict=False
    ):
        positions = _positions(subscript, lower, extent)
        if positions is None:
            return node
        chosen = [position - lower for position in positions]
        if (
            not all(0 <= position < extent for position in chosen)
            or len(chosen) * len(offsets) > limits.FOLDED_ELEMENTS
        ):
            return node
        if isinstance(subscript, Triplet) or subscript.rank:
            shape.append(len(chosen))
        offsets = [offset + position * size for position in chosen for offset in offsets]
        size *= extent
    return Const(node.type, len(shape), tuple(base.values[offset] for offset in offsets), tuple(shape))
