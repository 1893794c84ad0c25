"""How an actual argument reaches its dummy: by value, by address or with a descriptor.

An expression is evaluated into a temporary. An array that may have gaps, passed to a dummy that must be
contiguous, is tested at run time and copied only if it has them. The copy back goes on `cleanup`, which
closes after the call.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, hoisting, lifetime, pointers, strings
from compiler_core.lower.expr.trees import has_vector_subscript, is_designator, is_elemental
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    contiguous_array,
    descriptor,
    element_address,
    has_gaps,
    spilled,
)
from compiler_core.lower.types import is_passed_by_value, parameter_type, scalar_type, size_of
from compiler_core.sema.calls import accepts
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Call, Expr, Index, is_null, named_entity


def evaluated(ctx: Context, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    element = scalar_type(ctx, actual.type)
    if element == ir.Char(None):
        return hoisting.snapshot(ctx, actual)
    return arrays.evaluated(ctx, ctx.elements(actual), element, cleanup)


def _if_present(ctx: Context, variable: Variable, value: Value) -> Value:
    is_present = ctx.presence.get(variable)
    return ctx.b.select(is_present, value, ctx.b.absent(value.type)) if is_present else value


def host_variable(ctx: Context, variable: Variable) -> Value:
    if ctx.in_target:
        ctx.refuse(f"this internal procedure uses its host's `{variable.name}`; pass it as an argument")
    type_ = convention.capture_type(ctx, variable)
    match replace(ctx, storage=ctx.originals).storage_of(variable):
        case ArrayPlace() as place:
            return _if_present(ctx, variable, descriptor(ctx.b, place))
        case Cell(address) | Indirect(address):
            return _if_present(ctx, variable, ctx.b.convert(address, type_))
    ctx.refuse(f"`{variable.name}` cannot be passed to an internal procedure")


def _presence(ctx: Context, dummy: Variable, actual: Expr) -> Value | None:
    """Whether an optional dummy gets an argument, where only the run can tell."""
    entity = named_entity(actual)
    if entity is None or "optional" not in dummy.attributes:
        return None
    if entity.is_indirect and not dummy.is_indirect:
        storage = designators.storage_of(ctx, actual)
        assert isinstance(storage, Indirect)
        return lifetime.is_allocated(ctx, storage)
    return ctx.presence_of(entity) if "optional" in entity.attributes else None


def passed(ctx: Context, dummy: Variable, actual: Expr | None, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    if actual is None:
        return b.absent(type_)
    if named_entity(actual):  # It is read for its address, and for whether it is there.
        actual = hoisting.calls(ctx, actual)
    value, is_present = _given(ctx, dummy, actual, cleanup), _presence(ctx, dummy, actual)
    return b.select(is_present, value, b.absent(type_)) if is_present else value


def _descriptor_argument(ctx: Context, dummy: Variable, actual: Expr, type_: ir.Type) -> Value:
    entity, box = named_entity(actual), ir.pointee(type_)
    assert isinstance(box, ir.Box)
    if "pointer" in dummy.attributes and not (entity and "pointer" in entity.attributes):
        return spilled(ctx.b, pointers.describe(ctx, actual, box))
    storage = designators.storage_of(ctx, actual)
    may_change = isinstance(storage, Indirect) and storage.target and "intent(in)" not in dummy.attributes
    if not isinstance(storage, Indirect) or may_change or storage.address.type != type_:
        ctx.refuse(f"this argument for the pointer or allocatable `{dummy.name}` is not supported")
    return storage.address


def _given(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    starts_sequence = actual.rank or isinstance(actual, Index) or actual.type.category == "character"
    is_sequence = dummy.form in ("explicit", "assumed-size") and dummy.rank and starts_sequence
    fits = accepts(ctx.typer, dummy.type, actual.type) and (dummy.rank == actual.rank or is_sequence)
    if not fits and not (dummy.is_indirect and is_null(actual)):
        ctx.refuse(f"the argument for `{dummy.name}` does not have its type and rank")
    if dummy.is_indirect:
        return _descriptor_argument(ctx, dummy, actual, type_)
    if is_passed_by_value(dummy):
        value = ctx.value(actual)
        return (
            b.load(b.convert(strings.parts(ctx, value).address, ir.Ref(type_)))
            if strings.is_string(value)
            else b.convert(value, type_)
        )
    if actual.rank:
        place = _array_in_memory(ctx, dummy, actual, cleanup)
        if not place.is_contiguous and (dummy.form != "assumed-shape" or "contiguous" in dummy.attributes):
            place = _packed(ctx, place, "intent(in)" not in dummy.attributes, cleanup)
        if isinstance(type_, ir.Box) and dummy.form == "assumed-shape":
            return descriptor(b, place, type_)
        address = (
            place.base if dummy.type.category != "character" else element_address(b, place, place.lowers)
        )
    else:
        address = designators.address(ctx, actual)
    if dummy.type.category != "character":
        return b.convert(address, type_)
    string = strings.parts(ctx, address)
    return strings.descriptor(ctx, string) if isinstance(type_, ir.Box) else b.convert(string.address, type_)


def _array_in_memory(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    if isinstance(actual, Call) and not is_elemental(actual):
        return ctx.array_place(actual)
    if place := designators.section(ctx, actual):
        return place
    element = scalar_type(ctx, actual.type)
    is_definable = is_designator(actual) and not has_vector_subscript(actual)
    if not is_definable or dummy.attributes & {"intent(in)", "value"}:
        return evaluated(ctx, actual, cleanup)
    addresses = designators.addresses(ctx, actual)
    copy = arrays.evaluated(ctx, arrays.loaded(ctx, addresses), element, cleanup)
    cleanup.callback(lambda: arrays.copy(ctx, arrays.place_elements(ctx, copy), addresses))
    return copy


def _packed(ctx: Context, place: ArrayPlace, copy_back: bool, cleanup: ExitStack) -> ArrayPlace:
    """The array itself if it has no gaps, as other threads may be using it; otherwise a copy."""
    b, is_copied = ctx.b, has_gaps(ctx.b, place, ctx.b.index(size_of(ctx, place.element_type)))
    array = ir.Array((None,) * len(place.extents), place.element_type)
    with b.if_(is_copied, [ir.Ref(array)]) as choice:
        room = contiguous_array(
            b, b.convert(b.allocmem(array, "packed", place.extents), ir.Ref(array)), place.extents
        )
        arrays.copy(ctx, arrays.place_elements(ctx, place), designators.place_addresses(ctx, room))
        b.result(room.base)
    with b.else_(choice):
        b.result(b.convert(b.box_addr(place.base), ir.Ref(array)))
    packed = contiguous_array(b, choice.result, place.extents)

    @cleanup.callback
    def unpack() -> None:
        with b.if_(is_copied):
            if copy_back:
                arrays.copy(ctx, arrays.place_elements(ctx, packed), designators.place_addresses(ctx, place))
            b.freemem(packed.base)

    return packed
