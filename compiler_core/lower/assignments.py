"""Assignment, masked assignment and pointer assignment."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import aliasing, arrays, calls, designators, expressions, lifetime
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.storage import Indirect, Register, descriptor
from compiler_core.lower.types import require_plain, scalar_type
from compiler_core.pft import nodes as pft
from compiler_core.sema.calls import defined
from compiler_core.sema.typed import (
    Call,
    ComplexPart,
    Expr,
    IntrinsicCall,
    Invalid,
    Var,
    base_variable,
    named_entity,
)
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Expr as Syntax


def valid(ctx: Context, expr: Expr) -> Expr:
    if isinstance(expr, Invalid):
        ctx.refuse(expr.type.reason)
    return expr


def assignment(ctx: Context, statement: stmt.Assignment, mask: Elements | None = None) -> None:
    target, value = (valid(ctx, ctx.typer.expr(side)) for side in (statement.target, statement.value))
    is_intrinsic = target.type.category != "derived" and not isinstance(
        ctx.typer.converted(value, target.type), Invalid
    )
    if not is_intrinsic and (call := defined(ctx.typer, "assignment(=)", (target, value))):
        if not isinstance(valid(ctx, call), Call) or call.rank or mask:
            ctx.refuse("a defined assignment of arrays is not supported")
        assert isinstance(call, Call)
        calls.emit(ctx, call)
        return
    if mask and target.rank != len(mask.extents):
        ctx.refuse("the assignment and its mask differ in rank")
    assign(ctx, target, valid(ctx, ctx.typer.converted(value, target.type)), mask)


def _require_assignable(ctx: Context, target: Expr, value: Expr, masked: bool) -> None:
    if not designators.is_designator(target):
        ctx.refuse("an assignment to this kind of target is not supported")
    if value.rank not in (0, target.rank):
        ctx.refuse("the two sides of the assignment differ in rank")
    if isinstance(target, Var) and isinstance(ctx.storage_of(target.variable), Register):
        ctx.refuse(f"`{target.variable.name}` counts the iterations of this loop and cannot be assigned")
    require_plain(ctx, target.type, "an assignment")
    entity = named_entity(target)
    may_allocate = entity and "allocatable" in entity.attributes and value.rank == target.rank and not masked
    # A target region may not change the allocation of what is mapped.
    if entity and may_allocate and base_variable(target) not in ctx.mapped:
        ctx.refuse(f"this assignment may allocate `{entity.name}`, which is not supported")


def assign(ctx: Context, target: Expr, value: Expr, mask: Elements | None = None) -> None:
    if isinstance(target, ComplexPart) and not target.rank and not value.rank:
        _require_assignable(ctx, target.base, value, masked=True)
        part, address = expressions.value(ctx, value), designators.address(ctx, target.base)
        ctx.b.store(ctx.b.insert(ctx.b.load(address), part, int(target.imaginary)), address)
        return
    _require_assignable(ctx, target, value, mask is not None)
    if not target.rank:
        expressions.store(ctx, expressions.value(ctx, value), designators.address(ctx, target))
        return
    if aliasing.subscripts_conflict(target, target):
        ctx.refuse("an assignment that may change its own vector subscript is not supported")
    source, addresses = arrays.elements(ctx, value), designators.addresses(ctx, target)
    with ExitStack() as cleanup:
        if aliasing.needs_temporary(target, value):
            source = Elements(arrays.common_extents(addresses, source), source.at)
            source = arrays.place_elements(
                ctx, arrays.evaluated(ctx, source, scalar_type(ctx, value.type), cleanup, mask)
            )
        arrays.copy(ctx, source, addresses, mask)


def _mask(ctx: Context, condition: Syntax | None, within: Elements | None, cleanup: ExitStack) -> Elements:
    """Computed once, since the assignments under it may change what it reads."""
    if condition is None:
        assert within is not None
        return within
    test = arrays.elements(ctx, valid(ctx, ctx.typer.logical(condition)))
    if not test.extents or (within and len(within.extents) != len(test.extents)):
        ctx.refuse("a mask has the wrong rank")
    room = designators.place_addresses(ctx, arrays.temporary(ctx, ir.Logical(1), test.extents, cleanup))
    if within:
        arrays.copy(ctx, Elements((), lambda _: ctx.b.number(0, ir.I1)), room)
    arrays.copy(ctx, test, room, within)
    return Elements(room.extents, lambda at: expressions.load(ctx, room.at(at)))


def _without(ctx: Context, within: Elements | None, taken: Elements) -> Elements:
    def at(position: Sequence[Value]) -> Value:
        rest = ctx.b.binary("arith.xori", taken.at(position), 1)
        return ctx.b.binary("arith.andi", within.at(position), rest) if within else rest

    return Elements(taken.extents, at)


def where_statement(ctx: Context, statement: stmt.Stmt, within: Elements | None = None) -> None:
    if isinstance(statement, stmt.Assignment):
        assignment(ctx, statement, within)
    elif isinstance(statement, stmt.WhereStatement):
        with ExitStack() as cleanup:
            where_statement(ctx, statement.action, _mask(ctx, statement.mask, within, cleanup))
    else:
        ctx.refuse("only assignments may stand under `where`")


def where_construct(ctx: Context, construct: pft.WhereConstruct, within: Elements | None = None) -> None:
    with ExitStack() as cleanup:
        for branch in construct.branches:
            assert isinstance(branch.stmt, stmt.Where | stmt.ElseWhere)
            with ctx.b.at(ctx.at(branch.index)):
                mask = _mask(ctx, branch.stmt.mask, within, cleanup)
            for node in branch.body:
                with ctx.b.at(ctx.at(node.index)):
                    if isinstance(node, pft.WhereConstruct):
                        where_construct(ctx, node, mask)
                    else:
                        where_statement(ctx, node.stmt if isinstance(node, pft.Simple) else branch.stmt, mask)
            within = _without(ctx, within, mask)


def pointer_assignment(ctx: Context, pointer: Expr, target: Expr | None) -> None:
    b, storage = ctx.b, designators.storage_of(ctx, valid(ctx, pointer))
    if not isinstance(storage, Indirect) or storage.target or pointer.type.polymorphic:
        ctx.refuse("this pointer assignment is not supported")
    type_ = ir.pointee(storage.address.type)
    assert isinstance(type_, ir.Box)
    if target is None or (isinstance(target, IntrinsicCall) and target.name == "null"):
        lifetime.disassociate(ctx, storage.address)
        return
    if not designators.is_designator(valid(ctx, target)) or (target.type.declared, target.rank) != (
        pointer.type,
        pointer.rank,
    ):
        ctx.refuse("this pointer assignment is not supported")
    if not target.rank:
        b.store(b.embox(designators.address(ctx, target), type_), storage.address)
    elif place := designators.section(ctx, target):
        b.store(descriptor(b, place, type_), storage.address)
    else:
        ctx.refuse("a pointer to this kind of array section is not supported")
