"""Function results: where they are kept, and when they end.

A result that the function allocated moves to the stack, so that nothing is left to free. One of a derived
type may still own memory, or have a finaliser. A rule that is done with such a value at a known point gets it
from `held`, which finalises and frees it there.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, lifetime, scalars, strings
from compiler_core.lower.expr.trees import Addressed, Held, is_elemental
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    contiguous_array,
    counted_from_one,
    dereference,
    spilled,
)
from compiler_core.lower.types import has_finaliser, may_finalise, owns_memory
from compiler_core.sema.typed import (
    ArrayConstructor,
    Call,
    Expr,
    StructureConstructor,
    Unary,
    returns_pointer,
)


def _kept(ctx: Context, value: Value) -> Place:
    b, address = ctx.b, spilled(ctx.b, value, "result")
    if isinstance(value.type, ir.Array):
        return contiguous_array(b, address, [b.index(extent or 0) for extent in value.type.extents])
    if not isinstance(value.type, ir.Box):
        return Cell(address)
    is_allocated = isinstance(value.type.element, ir.Heap)
    place = dereference(b, Indirect(address, is_allocated))
    if not is_allocated or isinstance(value.type, ir.Class):
        return place
    length = lifetime.string_length(ctx, place)
    if isinstance(place, ArrayPlace):
        copy: Place = arrays.on_stack(ctx, place.element_type, place.extents, "result", length)
    else:
        copy = Cell(
            strings.as_value(ctx, strings.buffer(ctx, length)) if length else b.alloca(ir.pointee(value.type))
        )
    with lifetime.if_allocated(ctx, Indirect(address, True)):
        lifetime.copy_bytes(ctx, place, copy)
    b.freemem(b.box_addr(value))
    return copy


def _returned(ctx: Context, call: Call) -> Value:
    """For a rule that cannot say when it is done with the result."""
    if has_finaliser(ctx, call.type) and not returns_pointer(call):
        ctx.refuse(f"the result of `{call.procedure.name}` has a finaliser, which is not supported here")
    return ctx.call(call).result


def place(ctx: Context, call: Call) -> Place:
    return _kept(ctx, _returned(ctx, call))


def scalar(ctx: Context, call: Call) -> Value:
    value = _returned(ctx, call)
    if call.type.category != "character" and not isinstance(value.type, ir.Box):
        return scalars.from_memory(ctx, value)
    cell = _kept(ctx, value)
    assert isinstance(cell, Cell)
    return scalars.load(ctx, cell.address)


def as_expr(ctx: Context, like: Expr, place: Place) -> Expr:
    if isinstance(place, Cell):
        return Addressed(like.type, 0, place.address)
    return Held(like.type, like.rank, counted_from_one(ctx.b, place))


def held(ctx: Context, expr: Expr, cleanup: ExitStack) -> Expr:
    """The same value. If it is a temporary of a derived type, it lasts until `cleanup` closes."""
    type_ = expr.type
    is_temporary = isinstance(expr, Call | Unary | ArrayConstructor | StructureConstructor)
    if not (
        is_temporary and type_.category == "derived" and (may_finalise(ctx, type_) or owns_memory(ctx, type_))
    ):
        return expr
    match expr:
        case Call() if not returns_pointer(expr) and not (expr.rank and is_elemental(expr)):
            value = ctx.call(expr).result
            kept = _kept(ctx, value)
            if isinstance(value.type, ir.Class):
                cleanup.callback(
                    lifetime.deallocate_if_allocated, ctx, type_, Indirect(spilled(ctx.b, value), True)
                )
            else:
                cleanup.callback(lifetime.release, ctx, type_, kept)
            return as_expr(ctx, expr, kept)
        case ArrayConstructor():
            items = (held(ctx, item, cleanup) if isinstance(item, Expr) else item for item in expr.items)
            return replace(expr, items=tuple(items))
        case Unary():
            return as_expr(ctx, expr, lifetime.temporary_copy(ctx, held(ctx, expr.operand, cleanup), cleanup))
        case StructureConstructor():
            cell = Cell(spilled(ctx.b, ctx.value(expr)))
            cleanup.callback(lifetime.release, ctx, type_, cell, finalises=False)
            return as_expr(ctx, expr, cell)
    return expr
