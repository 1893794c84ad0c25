"""Calls of procedures, and their results.

The call graph says which unit a call runs. The call is checked against that unit's own declarations, even
through an implicit interface, and the unit is noted in `ctx.collected` so that its IR joins the module.
"""

from __future__ import annotations

from contextlib import ExitStack

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import (
    actuals,
    arrays,
    designators,
    externals,
    lifetime,
    looping,
    mpi,
    scalars,
    strings,
)
from compiler_core.lower.expr.trees import Addressed, is_designator, with_operands
from compiler_core.lower.mangling import procedure_symbol
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    contiguous_array,
    dereference,
    spilled,
)
from compiler_core.openmp.declared import device_type, has_variants
from compiler_core.pft.nodes import UnitId
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Signature, Variable
from compiler_core.sema.typed import Call, Expr, is_null, named_entity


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
            strings.as_value(ctx, strings.buffer(ctx, length)) if length else b.alloca(ir.pointee(value.type))
        )
    lifetime.copy_bytes(ctx, place, copy)
    b.freemem(b.box_addr(value))
    return copy


def scalar_result(ctx: Context, call: Call) -> Value:
    result = call.signature.result if call.signature else None
    if call.type.category != "character" and not (result and result.is_indirect):
        return scalars.from_memory(ctx, emit(ctx, call).result)
    place = result_place(ctx, call)
    assert isinstance(place, Cell)
    return scalars.load(ctx, place.address)


def subroutine(ctx: Context, call: Call) -> None:
    """An elemental one runs once for each element of its arrays."""
    given = [actual for actual in call.arguments if actual and actual.rank and call.rank]
    if any(array.rank != call.rank for array in given):
        ctx.refuse("the arguments of an elemental procedure differ in rank")
    if given:
        require_present(ctx, call)
    with ExitStack() as cleanup:
        arguments = (actual for actual in call.arguments if actual and given and not is_null(actual))
        parts = {id(actual): _addresses(ctx, actual, cleanup) for actual in arguments}
        position = cleanup.enter_context(looping.positions(ctx, arrays.common_extents(*parts.values())))

        def element(operand: Expr) -> Expr:
            if id(operand) not in parts:
                return operand
            return Addressed(operand.type, 0, parts[id(operand)].at(position))

        scalar = with_operands(call, element)
        assert isinstance(scalar, Call)
        emit(ctx, scalar)


def _addresses(ctx: Context, actual: Expr, cleanup: ExitStack) -> Elements:
    """An expression is evaluated ahead, since the subroutine may change what it reads."""
    if is_designator(actual) or not actual.rank:
        return designators.scalar_or_array_addresses(ctx, actual)
    return designators.place_addresses(ctx, actuals.evaluated(ctx, actual, cleanup))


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


def _callee(ctx: Context, call: Call) -> tuple[UnitId | None, Signature]:
    """The unit to call, which a C function does not have, and its interface."""
    name, unit = call.procedure.name, sole_definition(ctx.db, ctx.unit, call.procedure)
    # Host code runs only with the workspace. A kernel may be linked with types that we never see.
    if call.procedure.indirect and (unit is None or ctx.side == "device"):
        ctx.refuse(f"the call of `{name}` is indirect, which is not supported")
    is_c = call.signature is not None and call.signature.binding is not None
    if is_c and name.startswith("omp_"):
        unit = None
    signature = unit_signature(ctx.db, unit) if unit else None
    if call.signature and is_c and (signature is None or signature.binding != call.signature.binding):
        unit, signature = None, call.signature
    if signature is None and unit is None and mpi_signature(name):
        ctx.refuse(f"`{name}` can be called only on the host")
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
    if externals.is_external(ctx, call):
        return (mpi.emit if mpi.is_routine(call) else externals.emit)(ctx, call)
    unit, signature = _callee(ctx, call)
    returns = convention.result_type(ctx, signature)
    with ExitStack() as cleanup:
        pairs = zip(convention.data_dummies(ctx, signature), call.arguments, strict=True)
        values = [actuals.passed(ctx, dummy, actual, cleanup) for dummy, actual in pairs]
        if unit is None:
            return _call_c(ctx, signature.binding or call.procedure.name, values, returns)
        values += [actuals.host_variable(ctx, variable) for variable in convention.captures(ctx.db, unit)]
        ctx.collected.callees[unit] = None
        return ctx.b.call(procedure_symbol(ctx.db, unit), values, returns)


def _call_c(ctx: Context, name: str, values: list[Value], returns: ir.Type | None) -> Op:
    externals.require_c_convention(ctx, name, values, returns)
    known = ctx.b.module.symbols.get(name)
    signature = tuple(value.type for value in values), returns
    if known and (known.attributes.get("parameters", ()), known.attributes.get("returns")) != signature:
        ctx.refuse(f"two different interfaces have the C name `{name}`")
    return ctx.b.call(name, values, returns)
