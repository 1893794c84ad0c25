"""Calls, and how each actual argument reaches its dummy."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention as interface
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import arrays, designators, lifetime, strings
from compiler_core.lower.expr import hoisting as once
from compiler_core.lower.mangling import procedure_symbol
from compiler_core.lower.stmt import pointers
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    contiguous_array,
    dereference,
    descriptor,
    element_address,
    has_gaps,
    spilled,
)
from compiler_core.lower.types import is_passed_by_value, parameter_type, scalar_type, size_of
from compiler_core.openmp.declared import device_type, has_variants
from compiler_core.pft.nodes import UnitId
from compiler_core.project.index import may_be_extended
from compiler_core.sema.calls import accepts
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.program import Semantics, unit_signature
from compiler_core.sema.symbols import Procedure, Signature, Variable
from compiler_core.sema.typed import Call, Expr, Index, is_null, named_entity


def result_place(ctx: Context, call: Call) -> Place:
    """One that the function allocated moves to the stack, so that nothing is left to free."""
    b, value = ctx.b, emit(ctx, call).result
    address = spilled(b, value, "result")
    if isinstance(value.type, ir.Array):
        return contiguous_array(b, address, [b.index(extent or 0) for extent in value.type.extents])
    if not isinstance(value.type, ir.Box):
        return Cell(address)
    is_allocated = isinstance(value.type.element, ir.Heap)
    place = dereference(b, Indirect(address, is_allocated))
    if not is_allocated:
        return place
    length = lifetime.string_length(ctx, place)
    if isinstance(place, ArrayPlace):
        copy: Place = arrays.on_stack(ctx, place.element_type, place.extents, "result", length)
    else:
        copy = Cell(
            strings.whole(ctx, strings.room(ctx, length)) if length else b.alloca(ir.pointee(value.type))
        )
    lifetime.copy_bytes(ctx, place, copy)
    b.freemem(b.box_addr(value))
    return copy


def scalar_result(ctx: Context, call: Call) -> Value:
    result = call.signature.result if call.signature else None
    if call.type.category != "character" and not (result and result.is_indirect):
        return expressions.from_memory(ctx, emit(ctx, call).result)
    place = result_place(ctx, call)
    assert isinstance(place, Cell)
    return expressions.load(ctx, place.address)


def array_result(ctx: Context, call: Call) -> ArrayPlace:
    place = result_place(ctx, call)
    assert isinstance(place, ArrayPlace)
    return place


def subroutine(ctx: Context, call: Call) -> None:
    """An elemental one runs once for each element of its arrays."""
    given = [each for each in call.arguments if each and each.rank and call.rank]
    if any(each.rank != call.rank for each in given):
        ctx.refuse("the arguments of an elemental procedure differ in rank")
    if given:
        require_present(ctx, call)
    with ExitStack() as cleanup:
        arguments = (actual for actual in call.arguments if actual and given and not is_null(actual))
        parts = {id(actual): _addresses(ctx, actual, cleanup) for actual in arguments}
        position = cleanup.enter_context(arrays.positions(ctx, arrays.common_extents(*parts.values())))

        def element(operand: Expr) -> Expr:
            if id(operand) not in parts:
                return operand
            return designators.Addressed(operand.type, 0, parts[id(operand)].at(position))

        scalar = expressions.with_operands(call, element)
        assert isinstance(scalar, Call)
        emit(ctx, scalar)


def _addresses(ctx: Context, actual: Expr, cleanup: ExitStack) -> Elements:
    """An expression is evaluated ahead, since the subroutine may change what it reads."""
    if designators.is_designator(actual) or not actual.rank:
        return designators.scalar_or_array_addresses(ctx, actual)
    return designators.place_addresses(ctx, _evaluated(ctx, actual, cleanup))


def _evaluated(ctx: Context, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    element = scalar_type(ctx, actual.type)
    if element == ir.Char(None):
        return arrays.snapshot(ctx, actual)
    return arrays.evaluated(ctx, arrays.elements(ctx, actual), element, cleanup)


def require_present(ctx: Context, call: Call) -> None:
    """An elemental call of arrays is lowered for arguments that are known to be there."""
    for dummy, actual in zip(call.signature.dummies if call.signature else (), call.arguments, strict=False):
        entity, is_optional = (
            named_entity(actual),
            isinstance(dummy, Variable) and "optional" in dummy.attributes,
        )
        if entity and is_optional and (entity.is_indirect or "optional" in entity.attributes):
            ctx.refuse(
                f"passing `{entity.name}`, which may be absent, to an elemental procedure is not supported"
            )


def _is_only_binding(ctx: Context, procedure: Procedure) -> bool:
    """Host code runs only with the workspace. A kernel may be linked with types that we never see."""
    type_ = procedure.dispatched_on
    if type_ is None or procedure.unit is None or ctx.side == "device":
        return False
    return not may_be_extended(ctx.db, (type_.name, ctx.unit.path))


def _callee(ctx: Context, call: Call) -> tuple[UnitId | None, Signature]:
    name = call.procedure.name
    if call.procedure.indirect and not _is_only_binding(ctx, call.procedure):
        ctx.refuse(f"the call of `{name}` is indirect, which is not supported")
    is_c = call.signature is not None and call.signature.binding is not None
    unit = (
        None if is_c and name.startswith("omp_") else Semantics(ctx.db).definition(call.procedure, ctx.unit)
    )
    signature = unit_signature(ctx.db, unit) if unit else None
    if call.signature and is_c and (signature is None or signature.binding != call.signature.binding):
        unit, signature = None, call.signature
    if signature is None and unit is None and mpi_signature(name):
        ctx.refuse(f"`{name}` needs an MPI library, and calling one is not supported")
    if signature is None:
        ctx.refuse(
            f"the declarations of `{name}` have a syntax error"
            if unit
            else f"the source of `{name}` was not found"
        )
    if unit and has_variants(ctx.db, unit):
        ctx.refuse(f"`{name}` has `declare variant`, which is not supported")
    if unit and ctx.side == "device" and device_type(ctx.db, unit) == "host":
        ctx.refuse(f"`{name}` has `device_type(host)`, so there is no version of it for the device")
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
            return _call_c(ctx, signature.binding or call.procedure.name, values, returns)
        values += [_captured(ctx, variable) for variable in interface.captures(ctx.db, unit)]
        ctx.findings.callees[unit] = None
        return ctx.b.call(procedure_symbol(ctx.db, unit), values, returns)


def _call_c(ctx: Context, name: str, values: list[Value], returns: ir.Type | None) -> Op:
    known = ctx.b.module.symbols.get(name)
    signature = tuple(each.type for each in values), returns
    if known and (known.attributes.get("parameters", ()), known.attributes.get("returns")) != signature:
        ctx.refuse(f"two different interfaces have the C name `{name}`")
    return ctx.b.call(name, values, returns)


def _if_present(ctx: Context, variable: Variable, value: Value) -> Value:
    is_present = ctx.presence.get(variable)
    return ctx.b.select(is_present, value, ctx.b.absent(value.type)) if is_present else value


def _captured(ctx: Context, variable: Variable) -> Value:
    if ctx.in_target:
        ctx.refuse(f"this internal procedure uses its host's `{variable.name}`; pass it as an argument")
    type_ = interface.capture_type(ctx, variable)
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


def _argument(ctx: Context, dummy: Variable, actual: Expr | None, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    if actual is None:
        return b.absent(type_)
    if named_entity(actual):  # It is read for its address, and for whether it is there.
        actual = once.called(ctx, actual)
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
        value = expressions.value(ctx, actual)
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
    return strings.described(ctx, string) if isinstance(type_, ir.Box) else b.convert(string.address, type_)


def _array_in_memory(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    if isinstance(actual, Call) and not arrays.is_elemental(actual):
        return array_result(ctx, actual)
    if place := designators.section(ctx, actual):
        return place
    element = scalar_type(ctx, actual.type)
    is_definable = designators.is_designator(actual) and not designators.has_vector_subscript(actual)
    if not is_definable or dummy.attributes & {"intent(in)", "value"}:
        return _evaluated(ctx, actual, cleanup)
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
