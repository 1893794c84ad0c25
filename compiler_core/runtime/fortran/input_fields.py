"""Numbers and logical values from text."""

from __future__ import annotations

import re
from decimal import Decimal

from compiler_core.patterns import regex
from compiler_core.runtime.fortran.memory import IoItem, store_integer
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.fortran.reals import store_real
from compiler_core.runtime.outcomes import IoProblem

_FLAGS = re.ASCII | re.IGNORECASE
_INTEGER = regex(r"([-+]?)0*(\d{1,40})", _FLAGS)
_REAL = regex(r"([-+]?)(\d+|(?=\.\d))(\.\d*)?(?:(?:[edq]|(?=[-+]))([-+]?)0*(\d{1,9}))?", _FLAGS)
_NOT_FINITE = regex(r"([-+]?(?:inf|nan))(?:(?<=f)inity|(?<=n)\(\w*\))?", _FLAGS)
_LOGICAL = regex(r"\.?([tf])", _FLAGS)
_DIGITS = {"b": "01", "o": "01234567", "z": "0123456789abcdef"}
_SHOWN = 40


def unreadable(text: str, item: IoItem) -> IoProblem:
    return IoProblem(f"'{text[:_SHOWN]}' cannot be read as {item.category}({item.kind})")


def read_integer(item: IoItem, text: str) -> None:
    found, limit = _INTEGER.fullmatch(text), 1 << 8 * item.kind - 1
    if not found or not -limit <= (number := int(found[1] + found[2])) < limit:
        raise unreadable(text, item)
    store_integer(item.memory, number)


def read_bits(item: IoItem, text: str, letter: str) -> None:
    digits = _DIGITS[letter]
    if text.lower().strip(digits) or (number := int(text, len(digits))) >> 8 * item.kind:
        raise unreadable(text, item)
    store_integer(item.memory, number)


def read_real(item: IoItem, text: str, modes: Modes, places: int = 0) -> None:
    """`places` says how many digits are the fraction if there is no decimal point."""
    if found := _REAL.fullmatch(text.replace(modes.point, ".")):
        sign, whole, fraction, power_sign, power = found.groups("")
        exponent = (int(power_sign + power) if power else -modes.scale) - (0 if fraction else places)
        value = Decimal(f"{sign}{whole}{fraction}e{exponent}")
    elif found := _NOT_FINITE.fullmatch(text):
        value = Decimal(found[1])
    else:
        raise unreadable(text, item)
    store_real(item.memory, item.kind, value, modes.round)


def read_logical(item: IoItem, text: str) -> None:
    if not (found := _LOGICAL.match(text)):
        raise unreadable(text, item)
    store_integer(item.memory, found[1] in "tT")
