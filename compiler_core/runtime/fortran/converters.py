"""Quick ways to write many values with one descriptor.

Python's own formatting rounds correctly, and in the usual modes it needs only small changes to be Fortran's.
A `Converter` uses it where it can, and leaves any other value to the exact rules of `fields` and
`real_fields`. A property test holds the two to the same text.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from compiler_core.lower.io.formats import Edit
from compiler_core.records import NamedTuple
from compiler_core.runtime.fortran.fields import LIST_WIDTHS, field_text, listed_value
from compiler_core.runtime.fortran.memory import IoItem
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.fortran.real_fields import LIST_EDITS, exponent_text
from compiler_core.runtime.fortran.reals import NATIVE_CODES

_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "q"}
_Convert = Callable[[Any], str]


class Converter(NamedTuple):
    code: str
    """What `struct` calls the value."""
    convert: _Convert
    plain: tuple[str, int] | None = None
    """A form of Python's with its width, which is right for any finite value that fits."""

    def all_of(self, values: Sequence[Any]) -> Iterable[str]:
        if self.plain:
            text = (f"{self.plain[0]}\n" * len(values)) % tuple(values)
            if len(text) == (self.plain[1] + 1) * len(values) and "n" not in text:
                return text.splitlines()
        return map(self.convert, values)


@lru_cache(maxsize=1024)
def converter(category: str, kind: int, size: int, edit: Edit | None, modes: Modes) -> Converter:
    """Without an `edit`, it is for list-directed output."""

    def exact(data: bytes) -> str:
        item = IoItem(category, kind, memoryview(data))
        return field_text(item, edit, modes) if edit else listed_value(item, modes)

    code = {"integer": _INTEGER_CODES, "real": NATIVE_CODES}.get(category, {}).get(kind)
    is_usual = (
        modes.sign != "plus" and modes.decimal == "point" and modes.round in ("processor_defined", "nearest")
    )
    quick = None
    if code and is_usual:
        pack = struct.Struct(code).pack
        otherwise: _Convert = lambda value: exact(pack(value))  # noqa: E731
        if category == "integer":
            quick = _integer(edit or Edit("i", LIST_WIDTHS[kind]), otherwise)
        elif edit:
            quick = _real(edit, modes.scale, otherwise)
        else:
            listed = LIST_EDITS[kind]
            far = _scientific(listed._replace(name="es", digits=(listed.digits or 0) - 1), 1, otherwise)
            quick = _general(listed, far, otherwise)
    if not (code and quick):
        return Converter(f"{size}s", exact)
    if edit and edit.width and edit.name in ("i", "f"):
        form = f"%{edit.width}d" if edit.name == "i" else f"%{edit.width}.{edit.digits}f"
        return Converter(code, quick, (form, edit.width))
    return Converter(code, quick)


def _integer(edit: Edit, exact: _Convert) -> _Convert | None:
    if edit.name != "i" or edit.digits is not None:
        return None
    width, form = edit.width, f"%{edit.width}d"
    return (lambda value: text if len(text := form % value) == width else exact(value)) if width else str


def _real(edit: Edit, scale: int, exact: _Convert) -> _Convert | None:
    if not edit.digits or (edit.digits < 2 and edit.name != "f"):
        return None
    if edit.name == "es" or (edit.name in ("e", "d") and scale in (0, 1)):
        return _scientific(edit, 1 if edit.name == "es" else scale, exact)
    if edit.name == "g" and edit.width and scale in (0, 1):
        return _general(edit, _scientific(edit, scale, exact), exact)
    return _fixed(edit, exact) if edit.name == "f" and not scale else None


def _fixed(edit: Edit, exact: _Convert) -> _Convert:
    width, form = edit.width, f"%{edit.width}.{edit.digits}f"

    def in_width(value: float) -> str:
        text = form % value
        return text if len(text) == width and "n" not in text else exact(value)

    def shortest(value: float) -> str:
        text = form % value
        return exact(value) if "n" in text else text.replace("0.", ".") if -1 < value < 1 else text

    return in_width if width else shortest


def _scientific(edit: Edit, before: int, exact: _Convert) -> _Convert:
    """`before` is how many digits stand before the point."""
    places, zero = (edit.digits or 0) - 1 + before, _remembering_zeros(exact)
    form, cut = f"% .{places}E", places + 3

    @cache
    def around(power: str) -> tuple[str, str] | None:
        """The blanks before the sign, and the exponent."""
        suffix = power and exponent_text(int(power[1:]) + 1 - before, edit)
        room = (edit.width or 0) - cut - (not before) - len(suffix or "")
        return (" " * room, suffix) if suffix and room >= 0 else None

    def convert(value: float) -> str:
        text = form % value
        if not (value and (ends := around(text[cut:]))):
            return exact(value) if value else zero(value)
        if before:
            return f"{ends[0]}{text[:cut]}{ends[1]}"
        return f"{ends[0]}{text[0]}0.{text[1]}{text[3:cut]}{ends[1]}"

    return convert


def _general(edit: Edit, far: _Convert, exact: _Convert) -> _Convert:
    """`far` is for numbers that need an exponent. Those that may round across a bound go to `exact`."""
    width, digits, blanks = edit.width or 0, edit.digits or 0, (edit.exponent or 2) + 2
    if width <= blanks or digits > 300:
        return exact
    form, high, zero = f"%#{width - blanks}.{digits}g" + " " * blanks, 10.0**digits, _remembering_zeros(exact)
    low_edge, high_edge = 0.1 - 10.0 ** -min(digits, 12), high * (1 - 10.0 ** -min(digits - 1, 12))

    def convert(value: float) -> str:
        if 0.1 <= (size := abs(value)) < high_edge:
            return text if len(text := form % value) == width else exact(value)
        return (
            far(value) if 0 < size < low_edge or size > 2 * high else exact(value) if value else zero(value)
        )

    return convert


def _remembering_zeros(exact: _Convert) -> _Convert:
    """Arrays are often full of them. A cache by value would take -0.0 for 0.0."""
    of_text = cache(lambda text: exact(float(text)))
    return lambda value: of_text(repr(value))
