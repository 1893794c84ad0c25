"""How many bytes a value takes, and where it may start. The answer is the same on the host and every device.

`type_layout` takes a Fortran type and gives its `Layout`. It folds `storage_size` and `sizeof`, and gives the
editor its byte counts. `ir/sizes.py` builds the layouts of IR types from the same four rules:

- A number is aligned to its size, and a complex number to that of a part.
- An array is its elements with no gaps.
- A pointer or an allocatable is Flang's descriptor.
- A derived type is a C structure: each component starts at the next multiple of its alignment, and the end is
  padded to the largest alignment. The components that an extension inherits are simply its first ones.

So `integer(1) :: a; real(8) :: b; integer(2) :: c` has `b` at 8 and `c` at 16, and takes 24 bytes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod
from typing import NamedTuple

from compiler_core.sema.symbols import Record, Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.types import Type

RecordLookup = Callable[[Type], Record | None]
"""Finds the definition of a derived type."""

_REAL_BYTES = {3: 2, 10: 16}
"""The kinds of real that are not their size: bfloat16, and x87's ten bytes with their padding."""


class Layout(NamedTuple):
    size: int
    alignment: int
    has_descriptor: bool = False
    """Whether part of the value only describes data that lies elsewhere."""

    def repeated(self, count: int) -> Layout:
        return Layout(count * self.size, self.alignment, self.has_descriptor)


def aligned(offset: int, alignment: int) -> int:
    """The first multiple of `alignment` that is not below `offset`."""
    return offset + -offset % alignment


def integer_layout(kind: int) -> Layout:
    """Also that of a logical, a character and an address of so many bytes."""
    return Layout(kind, kind)


def real_layout(kind: int) -> Layout:
    return integer_layout(_REAL_BYTES.get(kind, kind))


def addendum_words(is_derived: bool) -> int:
    """The words that end a descriptor of a derived type. Flang keeps the dynamic type there."""
    return 2 if is_derived else 0


def descriptor_layout(rank: int, is_derived: bool) -> Layout:
    """Three words of header, three for each dimension, and the addendum."""
    return Layout(8 * (3 + 3 * rank + addendum_words(is_derived)), 8, has_descriptor=True)


def end_of_components(components: Iterable[Layout]) -> int:
    """The offset just past the last one, before the padding that ends their structure."""
    end = 0
    for component in components:
        end = aligned(end, component.alignment) + component.size
    return end


def structure_layout(components: Sequence[Layout]) -> Layout:
    alignment = max((component.alignment for component in components), default=1)
    has_descriptor = any(component.has_descriptor for component in components)
    return Layout(aligned(end_of_components(components), alignment), alignment, has_descriptor)


def type_layout(type_: Type, record_of: RecordLookup) -> Layout | None:
    """Of one element. None if the type is unknown or polymorphic, or its length is not constant."""
    # Each derived type is laid out once: with two components of the type before it, a chain would double.
    derived: dict[Type, Layout | None] = {}

    def of_type(type_: Type) -> Layout | None:
        match type_.category:
            case "integer" | "logical":
                return integer_layout(type_.kind)
            case "real":
                return real_layout(type_.kind)
            case "complex":
                return real_layout(type_.kind).repeated(2)
            case "character" if type_.length is not None:
                return integer_layout(type_.kind).repeated(type_.length)
            case "derived" if not type_.polymorphic:
                if type_ not in derived:
                    derived[type_] = None  # What a type that contains itself finds.
                    derived[type_] = of_record(record_of(type_))
                return derived[type_]
        return None

    def of_record(record: Record | None) -> Layout | None:
        if record is None or record.why_incomplete:
            return None
        known = [layout for component in record.components if (layout := of_component(component))]
        return structure_layout(known) if len(known) == len(record.components) else None

    def of_component(component: Variable) -> Layout | None:
        if component.is_indirect and component.type.is_known:
            return descriptor_layout(component.rank, component.type.category == "derived")
        element, shape = of_type(component.type), constant_shape(component)
        return element.repeated(prod(shape)) if element and shape is not None else None

    return of_type(type_)
