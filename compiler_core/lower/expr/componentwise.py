"""Intrinsic assignment of a type that has a component with a type-bound defined assignment.

Other values are assigned as bytes. This one is assigned a component at a time, so that the user's subroutine
runs for each that has one.
"""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, lifetime, looping
from compiler_core.lower.expr.trees import Addressed
from compiler_core.lower.storage import Indirect, dereference
from compiler_core.lower.types import has_component_assignment, is_recursive, record_of
from compiler_core.sema.calls import bound_operation
from compiler_core.sema.typed import Call, Expr, Field
from compiler_core.sema.types import Type


def _each_pair(ctx: Context, target: Expr, source: Expr, is_defined: bool) -> None:
    to, given = (designators.scalar_or_array_addresses(ctx, side) for side in (target, source))
    with looping.positions(ctx, to.extents) as position:
        pair = [Addressed(target.type, 0, side.at(position)) for side in (to, given)]
        if is_defined:
            call = bound_operation(ctx.typer, "assignment(=)", pair)
            assert isinstance(call, Call)
            ctx.call(call)
        else:
            assign(ctx, target.type, pair[0].address, pair[1].address)


def _component(ctx: Context, target: Field, source: Field) -> None:
    type_, (to, given) = target.type, (designators.storage_of(ctx, side) for side in (target, source))
    if "pointer" in target.component.attributes:
        ctx.b.store(ctx.b.load(designators.storage_address(ctx, given)), designators.storage_address(ctx, to))
        return
    call = bound_operation(ctx.typer, "assignment(=)", (target, source))
    if isinstance(to, Indirect):
        lifetime.deallocate_if_allocated(ctx, type_, to)
    with lifetime.if_allocated(ctx, given):
        if isinstance(to, Indirect) and isinstance(given, Indirect):
            lifetime.allocate_like(ctx, type_, to, dereference(ctx.b, given))
        if isinstance(call, Call) and not call.rank:
            ctx.call(call)
        elif call or (has_component_assignment(ctx, type_) and not type_.polymorphic):
            _each_pair(ctx, target, source, bool(call))
        else:
            lifetime.release(ctx, type_, to, finalises=False)
            lifetime.copy_bytes(ctx, *(designators.dereferenced(ctx, side) for side in (given, to)))
            lifetime.copy_components(ctx, type_, to)


def assign(ctx: Context, type_: Type, target: Value, source: Value) -> None:
    """Takes the addresses of two scalars that do not overlap."""
    if is_recursive(ctx, type_):
        ctx.refuse(f"{type_} holds itself and a component with a defined assignment, which is not supported")
    for component in record_of(ctx, type_).components:
        sides = (Addressed(type_, 0, address) for address in (target, source))
        _component(ctx, *(Field(component.type, component.rank, side, component) for side in sides))
