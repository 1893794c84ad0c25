"""Pointer assignment and `nullify`."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import assignment, designators, lifetime, pointers, polymorphic
from compiler_core.lower.storage import descriptor, extent_between
from compiler_core.sema.calls import accepts
from compiler_core.sema.typed import Expr, is_null
from compiler_core.sema.types import PROCEDURE
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt


def _with_bounds(ctx: Context, target: Expr, type_: ir.Box, given: Sequence[syntax.Expr]) -> Value:
    """`p(0:) => a` moves the lower bounds, and `p(1:n, 1:m) => a` gives a vector another shape."""
    b, place = ctx.b, pointers.target_array(ctx, target)
    ranges = [item for item in given if isinstance(item, syntax.Triplet) and item.low]
    lowers = [ctx.index(ctx.typer.integer(bounds.low)) for bounds in ranges if bounds.low]
    uppers = [ctx.index(ctx.typer.integer(bounds.high)) for bounds in ranges if bounds.high]
    if (
        len(lowers) != ir.rank_of(ir.pointee(type_))
        or len(uppers) not in (0, len(lowers))
        or (not uppers and len(lowers) != target.rank)
    ):
        ctx.refuse("the bounds do not match the rank of the pointer")
    extents = [extent_between(b, *pair) for pair in zip(lowers, uppers, strict=False)]
    same_rank = type(type_)(ir.Array((None,) * target.rank, ir.element_of(ir.pointee(type_))))
    if isinstance(same_rank, ir.Class):
        box = polymorphic.described(ctx, target.type, place, same_rank)
    else:
        box = descriptor(b, place, same_rank)
    return b.rebox(box, type_, b.shape(extents, lowers) if uppers else b.shift(lowers))


def pointer_assignment(ctx: Context, statement: stmt.PointerAssignment) -> None:
    left = statement.target
    pointer = ctx.typer.expr(left.base if isinstance(left, syntax.Apply) else left)
    target = ctx.valid(ctx.typer.expr(statement.value))
    if pointer.type == PROCEDURE:
        assignment.assign(ctx, pointer, ctx.valid(ctx.typer.converted(target, PROCEDURE)))
        return
    storage = designators.writable_descriptor(ctx, pointer)
    if not is_null(target) and not accepts(ctx.typer, pointer.type, target.type):
        ctx.refuse(f"a pointer to {pointer.type} cannot point to {target.type}")
    if is_null(target):
        lifetime.nullify(ctx, storage)
        return
    type_ = pointers.box_type(storage)
    box = (
        _with_bounds(ctx, target, type_, left.args)
        if isinstance(left, syntax.Apply)
        else pointers.describe(ctx, target, type_)
    )
    ctx.b.store(box, storage.address)


def nullify(ctx: Context, pointers: Sequence[syntax.Expr]) -> None:
    for pointer in map(ctx.typer.expr, pointers):
        if pointer.type == PROCEDURE:
            ctx.b.store(ctx.b.zero(ir.CODE), designators.address(ctx, pointer))
        else:
            lifetime.nullify(ctx, designators.writable_descriptor(ctx, pointer))
