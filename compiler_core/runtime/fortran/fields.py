"""One item as text, by a descriptor or as a list has it."""

from __future__ import annotations

from compiler_core.lower.io.formats import Edit
from compiler_core.runtime.fortran.memory import IoItem, load_integer, load_text
from compiler_core.runtime.fortran.modes import Modes
from compiler_core.runtime.fortran.real_fields import fitted, listed_complex, listed_real, real_field
from compiler_core.runtime.fortran.reals import load_real

_BASES = {"b": "b", "o": "o", "z": "X"}
LIST_WIDTHS = {1: 4, 2: 6, 4: 11, 8: 20, 16: 40}
_DELIMITERS = {"apostrophe": "'", "quote": '"'}


def _whole_number(sign: str, digits: str, edit: Edit) -> str:
    least = 1 if edit.digits is None or edit.name == "g" else edit.digits
    digits = digits.lstrip("0").zfill(least)
    return fitted(sign + digits if digits else " ", edit.width)


def field_text(item: IoItem, edit: Edit, modes: Modes) -> str:
    if edit.name in _BASES:
        bits = int.from_bytes(item.memory[: item.kind], "little")
        return _whole_number("", format(bits, _BASES[edit.name]), edit)
    match item.category:
        case "integer":
            number = load_integer(item.memory)
            return _whole_number(modes.sign_of(number < 0), str(abs(number)), edit)
        case "real":
            return real_field(load_real(item.memory, item.kind), item.kind, edit, modes)
        case "logical":
            return fitted("T" if any(item.memory) else "F", edit.width)
    return fitted(load_text(item.memory)[: edit.width or None], edit.width)


def listed_value(item: IoItem, modes: Modes) -> str:
    match item.category:
        case "integer":
            return field_text(item, Edit("i", LIST_WIDTHS[item.kind]), modes)
        case "real":
            return listed_real(load_real(item.memory, item.kind), item.kind, modes)
        case "complex":
            parts = (load_real(part.memory, item.kind) for part in item.parts())
            return listed_complex(parts, item.kind, modes)
        case "character" if quote := _DELIMITERS.get(modes.delim):
            return quote + load_text(item.memory).replace(quote, 2 * quote) + quote
    return field_text(item, Edit("g", 0), modes)
