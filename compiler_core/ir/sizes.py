"""The sizes and alignments of IR types, by the rules of `sema/layout_rules.py`.

Code generation reads only the IR, which also has types that no declaration names, such as a common block's.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod

from compiler_core.ir import types as t
from compiler_core.query import memo
from compiler_core.sema import layout_rules as rules


@memo
def layout_of(type_: t.Type) -> rules.Layout:
    """Of a type that `has_static_size`."""
    match type_:
        case t.Integer(bits):
            return rules.integer_layout(max(bits // 8, 1))
        case t.Float(bits):
            return rules.real_layout(bits // 8)
        case t.Complex(part):
            return layout_of(part).repeated(2)
        case t.Logical(kind):
            return rules.integer_layout(kind)
        case t.Char(length):
            return rules.integer_layout(1).repeated(length or 0)
        case t.Array(extents, element):
            return layout_of(element).repeated(prod(extent or 0 for extent in extents))
        case t.Address() | t.Function() | t.TypeDescriptor():
            return rules.integer_layout(8)
        case t.Box():
            return rules.descriptor_layout(t.rank_of(t.pointee(type_)), describes_record(type_))
    return rules.structure_layout([*map(layout_of, t.parts_of(type_))])


def describes_record(box: t.Box) -> bool:
    return isinstance(t.element_of(t.pointee(box)), t.RecordType | t.Untyped)


def end_padding(fields: Sequence[t.Type]) -> int:
    """The bytes that follow the last field of a record."""
    layouts = [*map(layout_of, fields)]
    return rules.structure_layout(layouts).size - rules.end_of_components(layouts)
