"""Integers and reals as their types hold them."""

from __future__ import annotations

import math
from fractions import Fraction

from compiler_core.ir.nodes import Number
from compiler_core.ir.types import Float, Integer

_PRECISION = {16: 11, 32: 24, 64: 53, 80: 64, 128: 113}
_EXPONENT_BITS = {16: 5, 32: 8, 64: 11, 80: 15, 128: 15}


def wrap(value: int, type_: Integer) -> int:
    """Two's complement, except that a true `i1` is 1."""
    half = 1 << type_.bits - 1
    return value & 1 if type_.bits == 1 else (value + half) % (2 * half) - half


def float_bits(value: Number, type_: Float) -> int:
    """The IEEE encoding of the nearest value of the type, ties to even."""
    precision, exponent_bits = _PRECISION[type_.bits], _EXPONENT_BITS[type_.bits]
    leading, infinite = 1 << precision - 1, (1 << exponent_bits) - 1
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    if isinstance(value, float) and not math.isfinite(value):
        exponent, significand = infinite, leading | (leading >> 1 if math.isnan(value) else 0)
    else:
        size, bias = abs(Fraction(value)), infinite >> 1
        power = size.numerator.bit_length() - size.denominator.bit_length()
        power = max(power - (size < Fraction(2) ** power), 1 - bias)
        significand = round(size / Fraction(2) ** (power - precision + 1))
        if significand == 2 * leading:
            power, significand = power + 1, leading
        exponent = power + bias if significand >= leading else 0
        if exponent >= infinite:
            exponent, significand = infinite, leading
    stored = type_.bits - 1 - exponent_bits  # Only the 80-bit format stores the leading bit.
    return negative << type_.bits - 1 | exponent << stored | significand & (1 << stored) - 1


def float_text(value: Number, type_: Float) -> str:
    """A short decimal that MLIR, which reads it as a double, turns into the same bits; else the bits."""
    bits = float_bits(value, type_)
    if -1e308 < value < 1e308:
        for digits in (6, 9, 15, 16, 17):
            text = repr(float(f"{float(value):.{digits}g}"))
            if float_bits(float(text), type_) == bits:
                return text if "." in text else text.replace("e", ".0e")
    return f"0x{bits:0{type_.bits // 4}X}"
