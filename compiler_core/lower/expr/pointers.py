"""The address of a pointer's target, and the descriptor of a pointer to it."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, polymorphic, strings
from compiler_core.lower.expr.trees import is_designator
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, descriptor
from compiler_core.sema.typed import Call, Expr, is_null, returns_pointer


def first_address(ctx: Context, item: Expr) -> Value:
    """Of a scalar, or of an array's first element."""
    if not is_designator(item):
        ctx.refuse("a variable is expected")
    found = (
        designators.addresses(ctx, item).at([ctx.b.index(0)] * item.rank)
        if item.rank
        else designators.address(ctx, item)
    )
    return ctx.b.box_addr(found) if isinstance(found.type, ir.Box) else found


def box_type(storage: Indirect) -> ir.Box:
    type_ = ir.pointee(storage.address.type)
    assert isinstance(type_, ir.Box)
    return type_


def target_array(ctx: Context, target: Expr) -> ArrayPlace:
    if returns_pointer(target):
        return ctx.array_place(target)
    return designators.section(ctx, target) or ctx.refuse(
        "a pointer to this kind of array section is not supported"
    )


def describe(ctx: Context, target: Expr | None, type_: ir.Box) -> Value:
    """The descriptor of a pointer to `target`."""
    b = ctx.b
    if target is None or is_null(target):
        return b.empty_box(type_)
    is_result = isinstance(target, Call) and returns_pointer(target)
    if not (is_result or is_designator(ctx.valid(target))) or target.rank != ir.rank_of(ir.pointee(type_)):
        ctx.refuse("this pointer assignment is not supported")
    if isinstance(type_, ir.Class):
        place = target_array(ctx, target) if target.rank else Cell(designators.address(ctx, target))
        return polymorphic.described(ctx, target.type, place, type_)
    if target.rank:
        return descriptor(b, target_array(ctx, target), type_)
    address = designators.address(ctx, target)
    if ir.pointee(type_) == ir.Char(None):
        return b.convert(strings.descriptor(ctx, strings.parts(ctx, address)), type_)
    return b.embox(
        b.convert(
            strings.parts(ctx, address).address if strings.is_string(address) else address, type_.element
        ),
        type_,
    )
