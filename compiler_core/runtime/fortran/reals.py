"""Exact conversion between decimal numbers and every kind of real."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction

from compiler_core.records import NamedTuple
from compiler_core.runtime.fortran.memory import store_integer

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_BEYOND_EVERY_RANGE = 5000


class _Layout(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    stores_leading_bit: bool = False

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def exponent_shift(self) -> int:
        return self.fraction_bits + self.stores_leading_bit


LAYOUTS = {
    2: _Layout(5, 10),
    3: _Layout(8, 7),
    4: _Layout(8, 23),
    8: _Layout(11, 52),
    10: _Layout(15, 63, stores_leading_bit=True),
    16: _Layout(15, 112),
}
NATIVE_CODES = {4: "f", 8: "d"}


def load_real(memory: memoryview, kind: int) -> Decimal:
    if kind in NATIVE_CODES:
        return Decimal(struct.unpack(NATIVE_CODES[kind], memory)[0])
    layout, bits = LAYOUTS[kind], int.from_bytes(memory, "little")
    fraction = bits % (1 << layout.fraction_bits)
    sign, biased = divmod(bits >> layout.exponent_shift, 1 << layout.exponent_bits)
    if biased == 2 * layout.bias + 1:
        magnitude = Decimal("nan" if fraction else "inf")
    else:
        whole = fraction + (bool(biased) << layout.fraction_bits)
        power = max(biased, 1) - layout.bias - layout.fraction_bits
        magnitude = Decimal(whole << power if power > 0 else whole * 5**-power).scaleb(min(power, 0), EXACT)
    return magnitude.copy_negate() if sign & 1 else magnitude


_DIRECTED: dict[str, tuple[Callable[[Fraction], int], Callable[[Fraction], int]]] = {
    "up": (math.ceil, math.floor),
    "down": (math.floor, math.ceil),
    "zero": (math.floor, math.floor),
    "compatible": (lambda exact: math.floor(exact + Fraction(1, 2)),) * 2,
}
"""How each mode rounds the magnitude of a positive and of a negative number."""


def _rounded(value: Decimal, layout: _Layout, mode: str) -> int:
    """The magnitude, as an exponent and a fraction without its leading bit."""
    infinity = 2 * layout.bias + 1 << layout.fraction_bits
    if value.is_nan():
        return infinity | 1 << layout.fraction_bits - 1
    if value.is_zero() or value.adjusted() < -_BEYOND_EVERY_RANGE:
        return 0
    if value.is_infinite() or value.adjusted() > _BEYOND_EVERY_RANGE:
        return infinity
    exact = abs(Fraction(value))
    power = exact.numerator.bit_length() - exact.denominator.bit_length()
    power = max(power - (exact < Fraction(2) ** power), 1 - layout.bias)
    to_whole = _DIRECTED[mode][value.is_signed()] if mode in _DIRECTED else round
    whole = to_whole(exact / Fraction(2) ** (power - layout.fraction_bits))
    # The leading bit, or a carry out of it, adds itself to the exponent.
    return min((power + layout.bias - 1 << layout.fraction_bits) + whole, infinity)


def store_real(memory: memoryview, kind: int, value: Decimal, mode: str = "nearest") -> None:
    if kind == 8 and mode not in _DIRECTED:
        memory[:] = struct.pack("d", float(value))
        return
    layout = LAYOUTS[kind]
    biased, fraction = divmod(_rounded(value, layout, mode), 1 << layout.fraction_bits)
    leading = (layout.stores_leading_bit and biased > 0) << layout.fraction_bits
    head = value.is_signed() << layout.exponent_bits | biased
    store_integer(memory, head << layout.exponent_shift | leading | fraction)
