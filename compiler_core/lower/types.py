"""The IR types of Fortran's types and variables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NoReturn

from compiler_core.ir import types as ir
from compiler_core.ir.sizes import layout_of
from compiler_core.lower.context import Context
from compiler_core.lower.mangling import entity_symbol
from compiler_core.project import limits
from compiler_core.sema.symbols import Record, Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.types import REAL_MODELS, RecordRef, Type, character


def record_of(ctx: Context, type_: Type) -> Record:
    record = ctx.typer.record_of(type_)
    if record is None or record.why_incomplete:
        ctx.refuse(record.why_incomplete if record else f"the definition of {type_} is unknown")
    return record


def scalar_type(ctx: Context, type_: Type, enclosing: tuple[RecordRef, ...] = ()) -> ir.Type:
    match type_.category:
        case "integer":
            return ir.Integer(8 * type_.kind)
        case "real" if type_.kind in REAL_MODELS:
            return ir.Float(8 * type_.kind)
        case "complex" if type_.kind in REAL_MODELS:
            return ir.Complex(ir.Float(8 * type_.kind))
        case "logical":
            return ir.Logical(type_.kind)
        case "character" if type_.kind == 1:
            return ir.Char(type_.length)
        case "derived":
            return _record_type(ctx, record_of(ctx, type_), enclosing)
    ctx.refuse(type_.reason or f"{type_} is not supported")


def _record_type(ctx: Context, record: Record, enclosing: tuple[RecordRef, ...]) -> ir.RecordType:
    name = entity_symbol(ctx.db, record.ref.owner, "T", record.name)
    if record.ref in enclosing:
        ctx.refuse(f"the type `{record.name}` contains itself")
    if len(enclosing) >= limits.CONSTRUCT_DEPTH:
        ctx.refuse(f"types are nested deeper than the limit of {limits.CONSTRUCT_DEPTH}")
    fields = tuple(
        (component.name, _field_type(ctx, component, (*enclosing, record.ref)))
        for component in record.components
    )
    if _component_count(built := ir.RecordType(name, fields)) > limits.COMPONENTS:
        _refuse_as_too_large(ctx, record)
    return built


def _refuse_as_too_large(ctx: Context, record: Record) -> NoReturn:
    ctx.refuse(f"the type `{record.name}` holds more than the limit of {limits.COMPONENTS:,} components")


def _component_count(type_: ir.Type) -> int:
    held = type_.element if isinstance(type_, ir.Array) else type_
    fields = held.fields if isinstance(held, ir.RecordType) else None
    return sum(1 + _component_count(field) for _, field in fields or ())


def _field_type(ctx: Context, component: Variable, enclosing: tuple[RecordRef, ...]) -> ir.Type:
    if component.is_indirect and component.type.category in ("derived", "unknown"):
        # The descriptor's layout is the same for all derived types, and this one may be unknown or recursive.
        return _descriptor_type(component, ir.RecordType("_QTany"))
    if not component.is_indirect and (constant_shape(component) is None or has_descriptor(component)):
        ctx.refuse(f"the size of the component `{component.name}` is unknown")
    return stored_type(ctx, component, enclosing)


def has_descriptor(variable: Variable) -> bool:
    return variable.is_indirect or variable.form == "assumed-shape" or variable.type == character(None)


def _descriptor_type(variable: Variable, element: ir.Type) -> ir.Box:
    held = ir.Array((None,) * variable.rank, element) if variable.rank else element
    return ir.Box(ir.Ptr(held) if "pointer" in variable.attributes else ir.Heap(held))


def stored_type(ctx: Context, variable: Variable, enclosing: tuple[RecordRef, ...] = ()) -> ir.Type:
    """The variable's data or, if it has one, its descriptor."""
    if variable.type.polymorphic and variable.rank and not has_descriptor(variable):
        ctx.refuse(f"`{variable.name}` is a polymorphic array with no descriptor, which is not supported")
    element = scalar_type(ctx, variable.type, enclosing)
    if variable.is_indirect:
        return _descriptor_type(variable, element)
    unknown = (None,) * variable.rank
    if has_descriptor(variable):
        return ir.Box(ir.Array(unknown, element) if variable.rank else element)
    return ir.Array(constant_shape(variable) or unknown, element) if variable.rank else element


def is_passed_by_value(dummy: Variable) -> bool:
    """The procedure copies any other `value` dummy itself."""
    return "value" in dummy.attributes and not (
        dummy.rank or "optional" in dummy.attributes or has_descriptor(dummy)
    )


def parameter_type(ctx: Context, dummy: Variable) -> ir.Type:
    stored = stored_type(ctx, dummy)
    if is_passed_by_value(dummy):
        return stored
    if dummy.is_indirect or not has_descriptor(dummy):
        return ir.Ref(stored)
    # A sequence of strings is passed as its first one.
    return stored if dummy.form == "assumed-shape" else ir.Box(ir.Char(None))


def size_of(ctx: Context, type_: ir.Type) -> int:
    """In bytes."""
    if not ir.has_static_size(type_):
        ctx.refuse("this needs a size that is constant")
    return layout_of(type_).size


def _held_types(
    ctx: Context, type_: Type, sizes: dict[Type, int], enclosing: tuple[RecordRef, ...] = ()
) -> Iterator[Record]:
    """A derived type, and those of the components that belong to its value, each once.
    `sizes` gets the number of components that each holds in all."""
    if type_.category == "derived" and type_ not in sizes:
        yield (record := record_of(ctx, type_))
        if record.ref in enclosing:
            ctx.refuse(
                f"the type `{record.name}` holds an allocatable of its own type, which is not supported"
            )
        held = [component.type for component in record.components if "pointer" not in component.attributes]
        for held_type in held:
            yield from _held_types(ctx, held_type, sizes, (*enclosing, record.ref))
        sizes[type_] = sum(1 + sizes.get(held_type, 0) for held_type in held)
        # Copying or dropping a value takes code for each.
        if sizes[type_] > limits.COMPONENTS:
            _refuse_as_too_large(ctx, record)


def owns_memory(ctx: Context, type_: Type) -> bool:
    return any(
        "allocatable" in component.attributes
        for record in _held_types(ctx, type_, {})
        for component in record.components
    )


def require_ordinary(ctx: Context, type_: Type) -> None:
    """Refuses a type whose values cannot be copied or dropped without calling the user's code."""
    for number, record in enumerate(_held_types(ctx, type_, {})):
        if record.has_finalizer or (number and any(name == "assignment(=)" for name, _ in record.generics)):
            ctx.refuse(
                f"the type `{record.name}` has a finaliser or its own assignment, which is not supported here"
            )


def require_plain(ctx: Context, type_: Type, what: str) -> None:
    """Refuses a type whose values cannot be made, copied or dropped as mere bytes."""
    require_ordinary(ctx, type_)
    if type_.polymorphic or owns_memory(ctx, type_):
        ctx.refuse(f"{what} of {type_} is not supported: it is polymorphic or has allocatable components")
