"""The IR types of Fortran's types and variables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NoReturn

from compiler_core.ir import types as ir
from compiler_core.ir.sizes import end_padding, layout_of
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


def lineage(ctx: Context, type_: Type) -> list[Record]:
    """A derived type, its parent, and so on."""
    found: list[Record] = []
    while record := ctx.typer.record_of(type_):
        found.append(record)
        type_ = Type("derived", record=record.parent)
    return found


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
        case "procedure":
            return ir.CODE
        case "derived" if type_.is_unlimited:
            return ir.UNTYPED
        case "derived" if enclosing:
            return _record_type(ctx, record_of(ctx, type_), enclosing)
        case "derived":
            known, record = ctx.collected.record_types, record_of(ctx, type_)
            return known.get(record.ref) or known.setdefault(record.ref, _record_type(ctx, record, ()))
    ctx.refuse(type_.reason or f"{type_} is not supported")


def _record_type(ctx: Context, record: Record, enclosing: tuple[RecordRef, ...]) -> ir.RecordType:
    name = entity_symbol(ctx.db, record.ref.owner, "T", record.name)
    if record.ref in enclosing:
        ctx.refuse(f"the type `{record.name}` contains itself")
    if len(enclosing) >= limits.CONSTRUCT_DEPTH:
        ctx.refuse(f"types are nested deeper than the limit of {limits.CONSTRUCT_DEPTH}")
    fields: list[tuple[str, ir.Type]] = []
    ends = {len(ancestor.components) for ancestor in lineage(ctx, Type("derived", record=record.ref))[1:]}
    for number, component in enumerate(record.components):
        if number in ends and (gap := end_padding([type_ for _, type_ in fields])):
            fields.append((f"padding.{number}", ir.Array((gap,), ir.I8)))
        fields.append((component.name, _field_type(ctx, component, (*enclosing, record.ref))))
    if _component_count(built := ir.RecordType(name, tuple(fields))) > limits.COMPONENTS:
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
    is_dynamic = variable.type == character(None) or variable.type.polymorphic
    return variable.is_indirect or variable.form in ("assumed-shape", "assumed-rank") or is_dynamic


def descriptor_type(ctx: Context, type_: Type, rank: int) -> ir.Box:
    """Of what is neither a pointer nor allocatable."""
    element = scalar_type(ctx, type_)
    return (ir.Class if type_.polymorphic else ir.Box)(ir.Array((None,) * rank, element) if rank else element)


def _descriptor_type(variable: Variable, element: ir.Type) -> ir.Box:
    held = ir.Array((None,) * variable.rank, element) if variable.rank else element
    held = ir.any_rank(element) if variable.form == "assumed-rank" else held
    if variable.is_indirect:
        held = ir.Ptr(held) if "pointer" in variable.attributes else ir.Heap(held)
    return (ir.Class if variable.type.polymorphic else ir.Box)(held)


def stored_type(ctx: Context, variable: Variable, enclosing: tuple[RecordRef, ...] = ()) -> ir.Type:
    """The variable's data or, if it has one, its descriptor."""
    element = scalar_type(ctx, variable.type, enclosing)
    if has_descriptor(variable):
        return _descriptor_type(variable, element)
    return (
        ir.Array(constant_shape(variable) or (None,) * variable.rank, element) if variable.rank else element
    )


def is_passed_by_value(dummy: Variable) -> bool:
    """The procedure copies any other `value` dummy itself."""
    if dummy.type.category == "procedure":
        return "pointer" not in dummy.attributes
    return "value" in dummy.attributes and not (
        dummy.rank or "optional" in dummy.attributes or has_descriptor(dummy)
    )


def parameter_type(ctx: Context, dummy: Variable) -> ir.Type:
    stored = stored_type(ctx, dummy)
    if is_passed_by_value(dummy):
        return stored
    if dummy.is_indirect or not has_descriptor(dummy):
        return ir.Ref(stored)
    # A sequence of strings or of polymorphic objects is passed as its first one.
    return stored if dummy.form in ("assumed-shape", "assumed-rank") else descriptor_type(ctx, dummy.type, 0)


def size_of(ctx: Context, type_: ir.Type) -> int:
    """In bytes."""
    if not ir.has_static_size(type_):
        ctx.refuse("this needs a size that is constant")
    return layout_of(type_).size


def _held_types(ctx: Context, type_: Type) -> list[Record]:
    """A derived type, and those of the components that belong to its value, each once."""
    return list(_measured(ctx, type_, {}, ())) if type_.record else []


def _measured(
    ctx: Context, type_: Type, sizes: dict[Type, int], enclosing: tuple[RecordRef, ...]
) -> Iterator[Record]:
    """`sizes` gets the number of components that each type holds in all."""
    if type_.record and type_ not in sizes and type_.record not in enclosing:
        yield (record := record_of(ctx, type_))
        held = [
            component.type.declared
            for component in record.components
            if "pointer" not in component.attributes
        ]
        for held_type in held:
            yield from _measured(ctx, held_type, sizes, (*enclosing, record.ref))
        sizes[type_] = sum(1 + sizes.get(held_type, 0) for held_type in held)
        # Copying or dropping a value takes code for each.
        if sizes[type_] > limits.COMPONENTS:
            _refuse_as_too_large(ctx, record)


def owns_memory(ctx: Context, type_: Type) -> bool:
    return any(
        "allocatable" in component.attributes
        for record in _held_types(ctx, type_)
        for component in record.components
    )


def _held_components(ctx: Context, type_: Type) -> Iterator[Variable]:
    components = (component for record in _held_types(ctx, type_) for component in record.components)
    return (component for component in components if "pointer" not in component.attributes)


def is_recursive(ctx: Context, type_: Type) -> bool:
    """Whether a value may hold, at any depth, an allocatable of its own type."""
    return any(
        component.is_indirect and component.type.record == type_.record
        for component in _held_components(ctx, type_)
    )


def has_finaliser(ctx: Context, type_: Type) -> bool:
    """Whether the declared type has one, or that of a component."""
    held = (Type("derived", record=record.ref) for record in _held_types(ctx, type_))
    return any(record.finals for part in held for record in lineage(ctx, part))


def may_finalise(ctx: Context, type_: Type) -> bool:
    """Counting the extensions that something polymorphic may turn out to be."""
    types = (type_, *(component.type for component in _held_components(ctx, type_)))
    return any(part.polymorphic for part in types) or has_finaliser(ctx, type_)


def has_component_assignment(ctx: Context, type_: Type) -> bool:
    """Whether the type of a component has a type-bound defined assignment."""
    records = (ctx.typer.record_of(component.type) for component in _held_components(ctx, type_))
    return any(name == "assignment(=)" for record in records if record for name, _ in record.generics)


def is_plain(ctx: Context, type_: Type) -> bool:
    """Whether its values can be made, copied and dropped as mere bytes."""
    return not any(needs(ctx, type_) for needs in (may_finalise, owns_memory, has_component_assignment))


def require_plain(ctx: Context, type_: Type, what: str) -> None:
    if not is_plain(ctx, type_):
        ctx.refuse(
            f"{what} of {type_} is not supported: it is polymorphic, or has allocatable components, "
            "a finaliser or a defined assignment"
        )
