"""The sizes and alignments of types, in bytes. They are the host's on every target, and Flang's."""

from __future__ import annotations

from math import prod

from compiler_core.ir import types as t


def aligned(offset: int, to: int) -> int:
    return offset + -offset % to


def alignment(type_: t.Type) -> int:
    match type_:
        case t.Array(_, inner) | t.Complex(inner):
            return alignment(inner)
        case t.RecordType():
            return max(map(alignment, t.parts_of(type_)), default=1)
    return 1 if isinstance(type_, t.Char) else 8 if isinstance(type_, t.Box) else size(type_)


def size(type_: t.Type) -> int:
    """Of a type that `has_static_size`."""
    match type_:
        case t.Integer(bits) | t.Float(bits):
            return 16 if bits == 80 else max(bits // 8, 1)
        case t.Complex(part):
            return 2 * size(part)
        case t.Logical(count) | t.Char(count):
            return count or 0
        case t.Array(extents, element):
            return prod(extent or 0 for extent in extents) * size(element)
        case t.Address():
            return 8
        case t.Box():
            return 24 * (1 + t.rank_of(t.pointee(type_))) + 8 * addendum_words(type_)
    return aligned(_end_of_components(type_), alignment(type_))


def addendum_words(box: t.Box) -> int:
    return 2 if isinstance(t.element_of(t.pointee(box)), t.RecordType) else 0


def fills_padding(extension: t.Type, parent: t.Type) -> bool:
    """Whether a component of the extension lies in the padding that ends its parent."""
    own = t.parts_of(extension)[len(t.parts_of(parent)) :]
    return bool(own) and aligned(_end_of_components(parent), alignment(own[0])) < size(parent)


def _end_of_components(record: t.Type) -> int:
    end = 0
    for component in t.parts_of(record):
        end = aligned(end, alignment(component)) + size(component)
    return end
