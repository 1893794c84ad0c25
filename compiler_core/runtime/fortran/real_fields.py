"""Reals as text. Where the standard leaves a choice, it is gfortran's."""

from __future__ import annotations

import decimal
from collections.abc import Iterable
from decimal import Decimal

from compiler_core.lower.io.formats import Edit
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.fortran.reals import EXACT
from compiler_core.runtime.outcomes import IoProblem

_ROUNDINGS = {
    "up": decimal.ROUND_CEILING,
    "down": decimal.ROUND_FLOOR,
    "zero": decimal.ROUND_DOWN,
    "compatible": decimal.ROUND_HALF_UP,
}
LIST_EDITS = {
    2: Edit("g", 12, 5, 2),
    3: Edit("g", 11, 4, 2),
    4: Edit("g", 16, 9, 2),
    8: Edit("g", 25, 17, 3),
    10: Edit("g", 30, 21, 4),
    16: Edit("g", 45, 36, 4),
}
"""By kind, with enough digits to read the same value back."""


def fitted(text: str, width: int | None) -> str:
    return text if not width else text.rjust(width) if len(text) <= width else "*" * width


def _digits(value: Decimal, places: int, modes: Modes) -> str:
    """Those of the magnitude times ten to the power of `places`, rounded to a whole number."""
    rounding = _ROUNDINGS.get(modes.round, decimal.ROUND_HALF_EVEN)
    return f"{value.scaleb(places, EXACT).to_integral_value(rounding, EXACT).copy_abs():f}".lstrip("0")


def _significant(value: Decimal, count: int, modes: Modes) -> tuple[str, int]:
    """The first digits, and the power of ten that `0.digits` needs. Zero counts as a one-digit number."""
    power = value.adjusted() + 1 if value else 1
    digits = _digits(value, count - power, modes).zfill(count)
    return digits[:count], power + len(digits) - count


def _number(value: Decimal, whole: str, fraction: str, suffix: str, width: int, modes: Modes) -> str:
    sign, rest = modes.sign_of(value.is_signed()), f"{modes.point}{fraction}{suffix}"
    has_room = len(sign + rest) < width or (not width and suffix)
    return fitted(sign + (whole or ("0" if has_room or not fraction else "")) + rest, width)


def _fixed(value: Decimal, width: int, places: int, modes: Modes, scale: int = 0) -> str:
    digits = _digits(value, places + scale, modes).zfill(places)
    point = len(digits) - places
    return _number(value, digits[:point], digits[point:], "", width, modes)


def exponent_text(power: int, edit: Edit) -> str | None:
    letter, count = "D" if edit.name == "d" else "E", len(str(abs(power)))
    if edit.exponent == 0 or (edit.exponent is None and not edit.width):
        return f"{letter}{power:+}"
    if edit.exponent:
        return f"{letter}{power:+0{edit.exponent + 1}}" if count <= edit.exponent else None
    return f"{letter}{power:+03}" if count <= 2 else f"{power:+}" if count == 3 else None


def _engineering(value: Decimal, places: int, modes: Modes) -> tuple[str, int, int]:
    before = value.adjusted() % 3 + 1 if value else 1
    digits, power = _significant(value, before + places, modes)
    before = (power - 1) % 3 + 1
    return digits.ljust(before + places, "0")[: before + places], power, before


def _scientific(value: Decimal, edit: Edit, modes: Modes) -> str:
    width, places = edit.width or 0, edit.digits or 0
    if edit.name == "en":
        digits, power, before = _engineering(value, places, modes)
    else:
        before = 1 if edit.name == "es" else modes.scale
        if not -places < before < places + 2:
            raise IoProblem(f"the scale factor {before} does not suit a real field with {places} digits")
        digits, power = _significant(value, places + min(before, 1), modes)
    suffix = exponent_text(power - before if value else 0, edit)
    if suffix is None:
        return "*" * (width or 1)
    if before <= 0:
        return _number(value, "", "0" * -before + digits, suffix, width, modes)
    return _number(value, digits[:before], digits[before:], suffix, width, modes)


def _general(value: Decimal, edit: Edit, modes: Modes, otherwise: Edit) -> str:
    """Fixed if the digits reach the decimal point, with blanks where the exponent would be."""
    width, count = edit.width or 0, edit.digits or 0
    power = _significant(value, count, modes)[1] if count else -1
    if not 0 <= power <= count:
        return _scientific(value, otherwise, modes)
    blanks = (edit.exponent or 2) + 2 if width else 0
    if not width:
        return _fixed(value, count + 4, count - power, modes).lstrip()
    text = _fixed(value, width - blanks, count - power, modes) if width > blanks else "*"
    return "*" * width if "*" in text else text + " " * blanks


def _not_finite(value: Decimal, width: int, modes: Modes) -> str:
    if value.is_nan():
        return fitted("NaN", width)
    sign = modes.sign_of(value.is_signed())
    return fitted(sign + ("Infinity" if width >= len(f"{sign}Infinity") else "Inf"), width)


def real_field(value: Decimal, kind: int, edit: Edit, modes: Modes) -> str:
    if not value.is_finite():
        return _not_finite(value, edit.width or 0, modes)
    if edit.name == "f":
        return _fixed(value, edit.width or 0, edit.digits or 0, modes, modes.scale)
    if edit.name != "g":
        return _scientific(value, edit, modes)
    if edit.digits is None:
        edit = edit._replace(digits=LIST_EDITS[kind].digits)
    return _general(value, edit, modes, edit)


def listed_real(value: Decimal, kind: int, modes: Modes) -> str:
    edit = LIST_EDITS[kind]
    if not value.is_finite():
        return _not_finite(value, edit.width or 0, modes)
    return _general(value, edit, modes, edit._replace(name="es", digits=(edit.digits or 0) - 1))


def listed_complex(parts: Iterable[Decimal], kind: int, modes: Modes) -> str:
    edit = LIST_EDITS[kind]
    roomy = edit._replace(name="es", width=2 * (edit.width or 0))
    texts = (
        _general(part, edit, modes, roomy).strip() if part.is_finite() else _not_finite(part, 0, modes)
        for part in parts
    )
    return f"({modes.separator.join(texts)})".rjust(2 * (edit.width or 0) + 3)
