"""Python's numbers and strings to the bytes of Fortran's scalars, and back."""

from __future__ import annotations

import struct
from numbers import Complex, Integral, Real
from typing import Any

from compiler_core.codegen.signature import Datum

_FORMATS = {"real(4)": "=f", "real(8)": "=d", "complex(4)": "=ff", "complex(8)": "=dd"}
_ACCEPTED: dict[str, tuple[type | tuple[type, ...], str]] = {
    "integer": (Integral, "an int"),
    "logical": (bool, "a bool"),
    "real": (Real, "a float"),
    "complex": (Complex, "a complex"),
    "character": ((str, bytes), "a str or bytes"),
}


def plain(value: Any) -> Any:
    """NumPy's scalars, and any library's arrays of rank 0, become Python's own."""
    return value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value


def _category(datum: Datum) -> str:
    return "integer" if datum["element"] == "type(c_ptr)" else datum["element"].partition("(")[0]


def has_value(datum: Datum) -> bool:
    """Whether it is a scalar that Python has a type for."""
    is_simple = datum["element"] in _FORMATS or _category(datum) in ("integer", "logical", "character")
    return not datum["rank"] and (is_simple or "components" in datum)


def packed(name: str, datum: Datum, value: Any) -> bytes:
    value, element, size = plain(value), datum["element"], datum["element_bytes"]
    if not has_value(datum):
        raise TypeError(f"`{name}` is {element}, which cannot be passed from Python")
    category = _category(datum)
    accepted, words = _ACCEPTED[category]
    if not isinstance(value, accepted) or (isinstance(value, bool) and category != "logical"):
        raise TypeError(f"`{name}` is {element}, so it must be {words}, and not a {type(value).__name__}")
    given: Any = value
    try:
        if category == "character":
            text = given.encode("utf-8", "surrogateescape") if isinstance(given, str) else bytes(given)
            if size is not None and len(text) > size:
                raise OverflowError
            return bytes(text.ljust(size or 0))
        if element in _FORMATS:
            return struct.pack(_FORMATS[element], *(given.real, given.imag)[: 1 + (category == "complex")])
        return int(given).to_bytes(size or 0, "little", signed=True)
    except OverflowError:
        raise ValueError(f"`{name}` is {element}, which cannot hold {value!r}") from None


def unpacked(datum: Datum, data: bytes) -> object:
    category = _category(datum)
    if category == "character":
        return data.decode("utf-8", "surrogateescape")
    if datum["element"] in _FORMATS:
        parts = struct.unpack(_FORMATS[datum["element"]], data)
        return complex(*parts) if category == "complex" else parts[0]
    return any(data) if category == "logical" else int.from_bytes(data, "little", signed=True)
