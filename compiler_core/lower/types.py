"""The IR types of Fortran's types and variables."""

from __future__ import annotations

from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.names import entity_symbol
from compiler_core.sema.symbols import Record, Variable
from compiler_core.sema.typed import constant_shape
from compiler_core.sema.types import RecordRef, Type


def record_of(ctx: Context, type_: Type) -> Record:
    record = ctx.typer.record_of(type_)
    if record is None or record.gap:
        ctx.refuse(record.gap if record else f"the definition of {type_} is unknown")
    return record


def scalar_type(ctx: Context, type_: Type, enclosing: tuple[RecordRef, ...] = ()) -> ir.Type:
    match type_.category:
        case "integer" if type_.kind <= 8:
            return ir.Integer(8 * type_.kind)
        case "real" if type_.kind in (4, 8):
            return ir.Float(8 * type_.kind)
        case "complex" if type_.kind in (4, 8):
            return ir.Complex(ir.Float(8 * type_.kind))
        case "logical":
            return ir.Logical(type_.kind)
        case "character" if type_.kind == 1 and type_.length is not None:
            return ir.Char(type_.length)
        case "character":
            ctx.refuse("strings whose length is not a constant are not supported")
        case "derived":
            return _record_type(ctx, record_of(ctx, type_), enclosing)
    ctx.refuse(type_.reason or f"{type_} is not supported")


def _record_type(ctx: Context, record: Record, enclosing: tuple[RecordRef, ...]) -> ir.Record:
    name = entity_symbol(ctx.db, record.ref.owner, "T", record.name)
    if record.ref in enclosing:
        ctx.refuse(f"the type `{record.name}` contains itself")
    fields = tuple(
        (each.name, _field_type(ctx, each, (*enclosing, record.ref))) for each in record.components
    )
    return ir.Record(name, fields)


def _field_type(ctx: Context, component: Variable, enclosing: tuple[RecordRef, ...]) -> ir.Type:
    if component.is_indirect and not (component.type.is_numeric or component.type.category == "logical"):
        # A descriptor's layout does not depend on its element, which may be unknown or this very type.
        return _descriptor_type(component, ir.I8)
    if not component.is_indirect and constant_shape(component) is None:
        ctx.refuse(f"the shape of the component `{component.name}` is unknown")
    return stored_type(ctx, component, enclosing)


def _descriptor_type(variable: Variable, element: ir.Type) -> ir.Box:
    held = ir.Array((None,) * variable.rank, element) if variable.rank else element
    return ir.Box(ir.Ptr(held) if "pointer" in variable.attributes else ir.Heap(held))


def stored_type(ctx: Context, variable: Variable, enclosing: tuple[RecordRef, ...] = ()) -> ir.Type:
    """The variable's data or, if it has one, its descriptor."""
    if variable.type.polymorphic and variable.rank:
        ctx.refuse(f"`{variable.name}` is a polymorphic array, which is not supported")
    element = scalar_type(ctx, variable.type, enclosing)
    if variable.is_indirect:
        return _descriptor_type(variable, element)
    if not variable.rank:
        return element
    array = ir.Array(constant_shape(variable) or (None,) * variable.rank, element)
    return ir.Box(array) if variable.form == "assumed-shape" else array


def parameter_type(ctx: Context, dummy: Variable) -> ir.Type:
    stored = stored_type(ctx, dummy)
    if "value" in dummy.attributes:
        if dummy.rank or "optional" in dummy.attributes:
            ctx.refuse(f"`{dummy.name}` is an array or optional, and has `value`, which is not supported")
        return stored
    return stored if dummy.form == "assumed-shape" else ir.Ref(stored)


def byte_size(type_: ir.Type) -> int | None:
    """Of a number or a logical value."""
    match type_:
        case ir.Integer(bits) | ir.Float(bits):
            return bits // 8
        case ir.Complex(part):
            return part.bits // 4
        case ir.Logical(kind):
            return kind
    return None


def require_plain(ctx: Context, type_: Type, what: str) -> None:
    """Refuses a type whose values cannot be made, copied or dropped as mere bytes."""
    if type_.category == "derived":
        record = record_of(ctx, type_)
        if (
            type_.polymorphic
            or record.has_finalizer
            or any("allocatable" in c.attributes for c in record.components)
        ):
            ctx.refuse(
                f"{what} of {type_} is not supported: it is polymorphic, final or has allocatable components"
            )
        for component in record.components:
            if not component.is_indirect:
                require_plain(ctx, component.type, what)
