"""Other libraries' arrays, seen by `__array_interface__` or `__cuda_array_interface__`.

Both are dictionaries with an address, a shape, strides and a type, so no library is imported.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import prod
from operator import mul
from typing import Any

from compiler_core.codegen.signature import Datum
from compiler_core.records import immutable

_KINDS = {"integer": "i", "logical": "i", "real": "f", "complex": "c", "character": "S", "type": "V"}
_NAMES = {"i": "int", "u": "uint", "f": "float", "c": "complex"}


@immutable
class Array:
    name: str
    owner: object
    """It keeps the memory alive."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    element_bytes: int
    is_on_device: bool
    is_read_only: bool

    @property
    def is_contiguous(self) -> bool:
        return self.size == prod(self.shape) * self.element_bytes

    @property
    def size(self) -> int:
        """The bytes from its first element to the end of its last."""
        reach = sum((extent - 1) * stride for extent, stride in zip(self.shape, self.strides, strict=True))
        return reach + self.element_bytes if all(self.shape) else 0


def interface_of(value: object) -> tuple[Mapping[str, Any] | None, bool]:
    """With whether it is on a GPU."""
    on_device = getattr(value, "__cuda_array_interface__", None)
    return on_device or getattr(value, "__array_interface__", None), bool(on_device)


def any_array(name: str, value: object) -> Array:
    interface, is_on_device = interface_of(value)
    if not interface or not isinstance(interface.get("data"), tuple):
        raise TypeError(f"`{name}` must be an array, such as NumPy's, and not a {type(value).__name__}")
    if interface.get("mask") is not None:
        raise TypeError(f"`{name}` has a mask, which a kernel cannot see")
    shape, (address, is_read_only) = tuple(interface["shape"]), interface["data"]
    size = int(interface["typestr"][2:].partition("[")[0] or 8)
    strides = interface.get("strides") or _packed(shape[::-1], size)[::-1]
    # The stride of a single row means nothing, and libraries leave any number there.
    strides = tuple(
        stride if extent > 1 and all(shape) else packed
        for extent, stride, packed in zip(shape, strides, _packed(shape, size), strict=True)
    )
    return Array(name, value, address or 0, shape, strides, size, is_on_device, is_read_only)


def checked_array(name: str, datum: Datum, value: object) -> Array:
    """Refuses a wrong type, rank or order."""
    array, interface = any_array(name, value), interface_of(value)[0] or {}
    _require_type(name, datum, interface)
    if len(array.shape) != datum["rank"]:
        raise ValueError(f"`{name}` must have rank {datum['rank']}, and has the shape {array.shape}")
    reach = array.element_bytes
    for extent, stride in zip(array.shape, array.strides, strict=True):
        if array.size and extent > 1 and (stride < reach or stride % array.element_bytes):
            raise ValueError(f"`{name}` must be in Fortran's order; make it with order='F' or asfortranarray")
        reach += (extent - 1) * stride
    is_allocatable = "descriptor" in datum and datum["descriptor"]["attribute"] == 2
    if not array.is_contiguous and ("descriptor" not in datum or is_allocatable or "contiguous" in datum):
        raise ValueError(f"`{name}` must be contiguous, and this is a section with gaps")
    return array


def _packed(shape: Sequence[int], element_bytes: int) -> tuple[int, ...]:
    return tuple(accumulate(shape, mul, initial=element_bytes))[:-1]


def _type_codes(datum: Datum) -> list[str]:
    """As NumPy spells them, without the order of bytes."""
    element, size = datum["element"], datum["element_bytes"]
    if element in ("real(16)", "complex(16)"):  # NumPy's widest real is x87's.
        return []
    if element == "type(c_ptr)":
        return ["u8", "i8"]
    return [f"{_KINDS.get(element.partition('(')[0])}{size}", *["b1"] * (element == "logical(1)")]


def _require_type(name: str, datum: Datum, interface: Mapping[str, Any]) -> None:
    order, code, element = interface["typestr"][0], interface["typestr"][1:], datum["element"]
    if element == "character(*)" and code.startswith("S"):
        return
    if not (wanted := _type_codes(datum)) or datum["element_bytes"] is None:
        raise TypeError(f"`{name}` is an array of {element}, which cannot be passed from Python")
    if code not in wanted or order == ">":
        given = "big-endian " * (order == ">") + _dtype(code)
        raise TypeError(f"`{name}` is {element}, so its dtype must be {_dtype(wanted[0])}, and not {given}")
    if components := datum.get("components"):
        if any(map(has_descriptor, components)):
            raise TypeError(f"`{name}` is an array of {element}, whose pointers Python cannot fill")
        given_parts = list(_fields(interface.get("descr", ())))
        wanted_parts = [(part["offset"], _type_codes(part)) for part in components]
        if given_parts and not (
            len(given_parts) == len(wanted_parts)
            and all(
                at == offset and (given is None or given in codes)
                for (at, given), (offset, codes) in zip(given_parts, wanted_parts, strict=True)
            )
        ):
            layout = ", ".join(
                f"{part['name']}: {part['element']} at {part['offset']}" for part in components
            )
            raise TypeError(f"the fields of `{name}` must be those of {element}: {layout}")


def has_descriptor(datum: Datum) -> bool:
    return "descriptor" in datum or any(map(has_descriptor, datum.get("components", [])))


def _fields(descr: Sequence[Any]) -> Iterator[tuple[int, str | None]]:
    """The offset of each, with its type unless it is a structure."""
    offset = 0
    for field in descr:
        if field[0]:
            yield offset, field[1][1:] if isinstance(field[1], str) else None
        offset += _field_bytes(*field)


def _field_bytes(_name: str, type_: Any, shape: Sequence[int] = ()) -> int:
    size = int(type_[2:] or 8) if isinstance(type_, str) else sum(_field_bytes(*field) for field in type_)
    return size * prod(shape)


def _dtype(code: str) -> str:
    if code[0] in _NAMES:
        return f"{_NAMES[code[0]]}{8 * int(code[1:])}"
    return "bool" if code == "b1" else f"a structure of {code[1:]} bytes" if code[0] == "V" else code
