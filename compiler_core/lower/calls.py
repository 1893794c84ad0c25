"""Calls, and how each actual argument reaches its dummy."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import arrays, designators, expressions, interface, lifetime
from compiler_core.lower.context import Context
from compiler_core.lower.names import procedure_symbol
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, contiguous_array, descriptor
from compiler_core.lower.types import byte_size, parameter_type, scalar_type
from compiler_core.pft.nodes import UnitId
from compiler_core.sema.calls import accepts
from compiler_core.sema.program import Semantics, unit_signature
from compiler_core.sema.symbols import Signature, Variable
from compiler_core.sema.typed import Call, Expr, Index, named_entity


def function(ctx: Context, call: Call) -> Value:
    return emit(ctx, call).result


def _callee(ctx: Context, call: Call) -> tuple[UnitId | None, Signature]:
    name = call.procedure.name
    if call.procedure.indirect:
        ctx.refuse(f"the call of `{name}` is indirect, which is not supported")
    is_c = call.signature is not None and call.signature.binding is not None
    unit = (
        None if is_c and name.startswith("omp_") else Semantics(ctx.db).definition(call.procedure, ctx.unit)
    )
    signature = unit_signature(ctx.db, unit) if unit else call.signature if is_c else None
    if signature is None:
        ctx.refuse(
            f"the declarations of `{name}` have a syntax error"
            if unit
            else f"the source of `{name}` was not found"
        )
    result = signature.result
    same_result = (
        (result.type == call.type and result.rank in (0, call.rank))
        if result
        else call.type.category == "none"
    )
    if len(signature.dummies) != len(call.arguments) or not same_result:
        ctx.refuse(f"this call does not match the definition of `{name}`")
    return unit, signature


def emit(ctx: Context, call: Call) -> Op:
    unit, signature = _callee(ctx, call)
    returns = interface.result_type(ctx, signature)
    with ExitStack() as cleanup:
        pairs = zip(interface.data_dummies(ctx, signature), call.arguments, strict=True)
        values = [_argument(ctx, dummy, actual, cleanup) for dummy, actual in pairs]
        if unit is None:
            return ctx.b.call(signature.binding or call.procedure.name, values, returns)
        values += [_captured(ctx, variable) for variable in interface.captures(ctx.db, unit)]
        ctx.findings.callees[unit] = None
        return ctx.b.call(procedure_symbol(ctx.db, unit), values, returns)


def _captured(ctx: Context, variable: Variable) -> Value:
    if ctx.in_target:
        ctx.refuse(f"this internal procedure uses its host's `{variable.name}`; pass it as an argument")
    type_ = interface.capture_type(ctx, variable)
    match replace(ctx, storage=ctx.originals).storage_of(variable):
        case ArrayPlace() as place:
            return descriptor(ctx.b, place)
        case Cell(address) | Indirect(address):
            return ctx.b.convert(address, type_)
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


def _argument(ctx: Context, dummy: Variable, actual: Expr | None, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    if actual is None:
        return b.absent(type_)
    value, is_present = _given(ctx, dummy, actual, cleanup), _presence(ctx, dummy, actual)
    return b.select(is_present, value, b.absent(type_)) if is_present else value


def _given(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    is_sequence = (
        dummy.form in ("explicit", "assumed-size")
        and dummy.rank
        and (actual.rank or isinstance(actual, Index))
    )
    if not accepts(ctx.typer, dummy.type, actual.type) or (dummy.rank != actual.rank and not is_sequence):
        ctx.refuse(f"the argument for `{dummy.name}` does not have its type and rank")
    if dummy.is_indirect:
        storage = designators.storage_of(ctx, actual)
        may_change = isinstance(storage, Indirect) and storage.target and "intent(in)" not in dummy.attributes
        if not isinstance(storage, Indirect) or may_change or storage.address.type != type_:
            ctx.refuse(f"this argument for the pointer or allocatable `{dummy.name}` is not supported")
        return storage.address
    if "value" in dummy.attributes:
        return expressions.stored_value(ctx, actual)
    if not actual.rank:
        return b.convert(designators.address(ctx, actual), type_)
    place = _array_in_memory(ctx, dummy, actual, cleanup)
    if not place.is_contiguous and (not isinstance(type_, ir.Box) or "contiguous" in dummy.attributes):
        place = _packed(ctx, place, "intent(in)" not in dummy.attributes, cleanup)
    return descriptor(b, place, type_) if isinstance(type_, ir.Box) else b.convert(place.base, type_)


def _array_in_memory(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    if place := designators.section(ctx, actual):
        return place
    if designators.is_designator(actual) and "intent(in)" not in dummy.attributes:
        ctx.refuse(
            f"this kind of array section can be passed only with `intent(in)`, which `{dummy.name}` lacks"
        )
    return arrays.evaluated(ctx, arrays.elements(ctx, actual), scalar_type(ctx, actual.type), cleanup)


def _packed(ctx: Context, place: ArrayPlace, copy_back: bool, cleanup: ExitStack) -> ArrayPlace:
    """The array itself if it has no gaps, as other threads may be using it; otherwise a copy."""
    b, step = ctx.b, byte_size(place.element_type)
    if step is None:
        ctx.refuse("passing an array of a derived type that may have gaps is not supported")
    expected, has_gaps = b.index(step), b.number(0, ir.I1)
    for dimension, extent in enumerate(place.extents):
        differs = b.compare("/=", b.box_dims(place.base, dimension)[2], expected)
        has_gaps = b.binary("arith.ori", has_gaps, b.binary("arith.andi", differs, b.compare(">", extent, 1)))
        expected = b.arithmetic("*", expected, extent)
    array = ir.Array((None,) * len(place.extents), place.element_type)
    with b.if_(has_gaps, [ir.Ref(array)]) as choice:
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
        with b.if_(has_gaps):
            if copy_back:
                arrays.copy(ctx, arrays.place_elements(ctx, packed), designators.place_addresses(ctx, place))
            b.freemem(packed.base)

    return packed
