"""Calls of procedures.

The call graph says which unit a call runs. The call is checked against that unit's own declarations, even
through an implicit interface, and the unit is noted in `ctx.collected` so that its IR joins the module.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, repeat

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention, variants
from compiler_core.lower.context import Context, Switch
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import (
    actuals,
    arrays,
    designators,
    externals,
    hoisting,
    indirect,
    looping,
    mpi,
    polymorphic,
    results,
)
from compiler_core.lower.expr.trees import Addressed, Computed, Held, Perhaps, is_designator
from compiler_core.lower.mangling import entry_symbol, procedure_symbol
from compiler_core.lower.types import record_of
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.calls import passed_position
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.program import entry_signatures, entry_unit, unit_signature
from compiler_core.sema.symbols import Procedure, Signature
from compiler_core.sema.typed import Call, Expr, is_null, named_entity
from compiler_core.sema.types import Type


class Callee(NamedTuple):
    unit: UnitId | None
    """A C function has none."""
    signature: Signature
    symbol: str


def elemental(
    ctx: Context, call: Call, elements: Callable[[Expr], Elements], wrap: type[Addressed | Computed]
) -> tuple[tuple[Value, ...], Callable[[Position], Call]]:
    """The extents of an elemental call of arrays, and the scalar call for a position.

    `elements` gives the values or the addresses of an argument, as `wrap` takes them.
    """
    assert call.signature
    parts: list[tuple[Elements, Value | None] | None] = []
    for dummy, actual in zip(convention.data_dummies(ctx, call.signature), call.arguments, strict=True):
        if actual is None or is_null(actual):
            parts.append(None)
            continue
        if actual.rank not in (0, call.rank):
            ctx.refuse("the arguments of an elemental procedure differ in rank")
        actual = hoisting.calls(ctx, actual) if named_entity(actual) else actual
        is_present = actuals.presence(ctx, dummy, actual)
        parts.append(
            (
                designators.scalar_or_array_addresses(ctx, actual) if is_present else elements(actual),
                is_present,
            )
        )
    arrays_given = [part for part in parts if part and part[0].extents]
    certain = [array for array, is_present in arrays_given if not is_present]

    def at(position: Position) -> Call:
        arguments = (
            part
            and actual
            and (
                Perhaps(actual.type, 0, part[0].at(position), part[1])
                if part[1]
                else wrap(actual.type, 0, part[0].at(position))
            )
            for actual, part in zip(call.arguments, parts, strict=True)
        )
        return replace(call, rank=0, arguments=tuple(argument or None for argument in arguments))

    return arrays.common_extents(*certain or [array for array, _ in arrays_given]), at


def subroutine(ctx: Context, call: Call) -> None:
    """An elemental one runs once for each element of its arrays."""
    if not call.rank:
        emit(ctx, call)
        return
    with ExitStack() as cleanup:
        extents, at = elemental(ctx, call, lambda actual: _addresses(ctx, actual, cleanup), Addressed)
        with looping.positions(ctx, extents) as position:
            emit(ctx, at(position))


def _addresses(ctx: Context, actual: Expr, cleanup: ExitStack) -> Elements:
    """An expression is evaluated ahead, since the subroutine may change what it reads."""
    actual = results.held(ctx, actual, cleanup)
    if is_designator(actual) or isinstance(actual, Held) or not actual.rank:
        return designators.scalar_or_array_addresses(ctx, actual)
    return designators.place_addresses(ctx, actuals.evaluated(ctx, actual, cleanup))


def definition(ctx: Context, procedure: Procedure, interface: Signature | None) -> Callee:
    """What a direct call runs."""
    name, unit = procedure.name, sole_definition(ctx.db, ctx.unit, procedure)
    holder = None if unit else entry_unit(ctx.db, ctx.unit, procedure)
    if holder and name in entry_signatures(ctx.db, holder):
        if device_constructs(ctx.db, holder):
            ctx.refuse(
                f"`{name}` is an `entry` of a procedure that has device constructs, which is not supported"
            )
        return Callee(holder, entry_signatures(ctx.db, holder)[name], entry_symbol(ctx.db, holder, name))
    is_c = interface is not None and interface.binding is not None
    if is_c and name.startswith("omp_"):
        unit = None
    signature = unit_signature(ctx.db, unit) if unit else None
    if interface and is_c and (signature is None or signature.binding != interface.binding):
        unit, signature = None, interface
    if signature is None and unit is None and mpi_signature(name):
        ctx.refuse(f"`{name}` can be called only on the host")
    if signature is None:
        ctx.refuse(
            f"the declarations of `{name}` have a syntax error"
            if unit
            else f"the source of `{name}` was not found"
        )
    if unit and ctx.side == "device" and device_type(ctx.db, unit) == "host":
        ctx.refuse(f"`{name}` has `device_type(host)`, so there is no version of it for the device")
    return Callee(unit, signature, procedure_symbol(ctx.db, unit) if unit else signature.binding or name)


def direct(ctx: Context, callee: Callee, values: list[Value], returns: ir.Type | None) -> Op:
    if callee.unit is None:
        return _call_c(ctx, callee.symbol, values, returns)
    ctx.collected.callees[callee.unit] = None
    return ctx.b.call(callee.symbol, values, returns)


def _arguments(
    ctx: Context, call: Call, signature: Signature, cleanup: ExitStack, is_external: bool = False
) -> list[Value]:
    """Compilers do not check a call against an external procedure, and programs rely on that."""
    name, result, dummies = call.procedure.name, signature.result, convention.data_dummies(ctx, signature)
    same_result = (
        (result.type == call.type and result.rank in (0, call.rank))
        if result
        else call.type.category == "none"
    )
    given, lacking = len(call.arguments), dummies[len(call.arguments) :]
    if (
        not same_result
        or (given != len(dummies) and not is_external)
        or any("value" in d.attributes for d in lacking)
    ):
        ctx.refuse(f"this call does not match the definition of `{name}`")
    if given != len(dummies):
        ctx.warn(f"`{name}` takes {len(dummies)} argument{'s' * (len(dummies) != 1)}, but gets {given}")
    for surplus in filter(None, call.arguments[len(dummies) :]):
        hoisting.calls(ctx, surplus)
    pairs = zip(dummies, chain(call.arguments, repeat(None)), strict=False)
    return [actuals.passed(ctx, dummy, actual, cleanup, name * is_external) for dummy, actual in pairs]


def _dispatched(ctx: Context, call: Call, cleanup: ExitStack) -> Op:
    declared, name = call.procedure.dispatched_on, call.procedure.binding
    binding = record_of(ctx, Type("derived", record=declared)).binding(name)
    if not (binding and call.signature):
        ctx.refuse(f"the interface of `{name}` is unknown")
    values, position = (
        _arguments(ctx, call, call.signature, cleanup),
        passed_position(binding, call.signature),
    )
    if call.through:
        holder = ctx.elements(call.through).at([ctx.b.index(0)] * call.through.rank)
    else:
        holder = values[position or 0]
    dynamic = ctx.b.dynamic_type(polymorphic.require_described(ctx, holder))
    returns = convention.result_type(ctx, call.signature)
    return polymorphic.call(ctx, Switch("call", declared, binding=name), [dynamic, *values], returns)


def emit(ctx: Context, call: Call) -> Op:
    call = variants.called(ctx, call)
    if externals.is_external(ctx, call):
        return (mpi.emit if mpi.is_routine(call) else externals.emit)(ctx, call)
    with ExitStack() as cleanup:
        if call.procedure.dispatched_on:
            if not sole_definition(ctx.db, ctx.unit, call.procedure):
                return _dispatched(ctx, call, cleanup)
        elif call.through:
            code, signature = indirect.target(ctx, call.through), indirect.interface_of(ctx, call)
            values = _arguments(ctx, call, signature, cleanup)
            return indirect.call(ctx, code, values, convention.result_type(ctx, signature))
        callee = definition(ctx, call.procedure, call.signature)
        values = _arguments(ctx, call, callee.signature, cleanup, bool(callee.unit and not callee.unit.host))
        captured = convention.captures(ctx.db, callee.unit) if callee.unit else ()
        values += [actuals.host_variable(ctx, variable) for variable in captured]
        return direct(ctx, callee, values, convention.result_type(ctx, callee.signature))


def _call_c(ctx: Context, name: str, values: list[Value], returns: ir.Type | None) -> Op:
    externals.require_c_convention(ctx, name, values, returns)
    known = ctx.b.module.symbols.get(name)
    signature = tuple(value.type for value in values), returns
    if known and (known.attributes.get("parameters", ()), known.attributes.get("returns")) != signature:
        ctx.refuse(f"two different interfaces have the C name `{name}`")
    return ctx.b.call(name, values, returns)
