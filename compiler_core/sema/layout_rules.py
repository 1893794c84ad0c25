"""How many bytes a value takes, and where it may start. The answer is the same on the host and every device.

- A number is aligned to its size, and a complex number to that of a part.
- An array is its elements with no gaps.
- A pointer or an allocatable is Flang's descriptor.
- A derived type is a C structure: each component starts at the next multiple of its alignment, and the end is
  padded to the largest alignment. An extension starts with its parent, padding included, so that storing
  the parent changes no other component.

So `integer(1) :: a; real(8) :: b; integer(2) :: c` has `b` at 8 and `c` at 16, and takes 24 bytes.

`layout.py` applies these rules to Fortran's types, and `ir/sizes.py` to the IR's. They import nothing, so
that a running program can use them without loading the front end.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from compiler_core.records import NamedTuple

MAX_RANK = 15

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
