"""Lays out a Fortran type by the rules of `layout_rules.py`.

The result folds `storage_size`, `sizeof` and `c_sizeof`, and gives the editor its byte counts. It has to
agree with the size of the IR type that `lower/types.py` makes of the same type.
"""

from __future__ import annotations

from collections.abc import Callable
from math import prod

from compiler_core.sema.layout_rules import (
    Layout,
    descriptor_layout,
    integer_layout,
    real_layout,
    structure_layout,
)
from compiler_core.sema.symbols import Record, Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.types import Type

RecordLookup = Callable[[Type], Record | None]
"""Finds the definition of a derived type."""


def type_layout(type_: Type, record_of: RecordLookup) -> Layout | None:
    """Of one element. None if the type is unknown or polymorphic, or its length is not constant."""
    return _layout(type_, record_of)


def variable_layout(variable: Variable, record_of: RecordLookup) -> Layout | None:
    """Of all its elements or, if it is a pointer or allocatable, of its descriptor."""
    return _layout(variable, record_of)


def _layout(subject: Type | Variable, record_of: RecordLookup) -> Layout | None:
    # Each derived type is laid out once: with two components of the type before it, a chain would double.
    derived: dict[Type, Layout | None] = {}

    def of_type(type_: Type) -> Layout | None:
        match type_.category:
            case "integer" | "logical":
                return integer_layout(type_.kind)
            case "procedure":
                return integer_layout(8)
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
        if len(known) != len(record.components):
            return None
        inherited = Type("derived", record=record.parent)
        if record.parent and (parent := record_of(inherited)) and (start := of_type(inherited)):
            known[: len(parent.components)] = [start]
        return structure_layout(known)

    def of_component(component: Variable) -> Layout | None:
        if component.is_indirect and component.type.is_known:
            return descriptor_layout(component.rank, component.type.category == "derived")
        element, shape = of_type(component.type), constant_shape(component)
        return element.repeated(prod(shape)) if element and shape is not None else None

    return of_type(subject) if isinstance(subject, Type) else of_component(subject)
