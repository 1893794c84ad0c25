"""Assignment and masked assignment."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import aliasing, arrays, calls, designators, lifetime, strings
from compiler_core.lower.expr import hoisting as once
from compiler_core.lower.stmt import allocation
from compiler_core.lower.storage import Cell, Register
from compiler_core.lower.types import owns_memory, require_ordinary, scalar_type
from compiler_core.pft import nodes as pft
from compiler_core.sema import fold
from compiler_core.sema.calls import defined
from compiler_core.sema.typed import (
    Call,
    Expr,
    Invalid,
    StructureConstructor,
    Unary,
    Var,
    base_variable,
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
    # The right-hand side of a defined assignment is passed as if it were in parentheses.
    is_copied = aliasing.may_overlap(target, value) or aliasing.needs_temporary(target, value)
    passed = fold.unary("()", value) if is_copied else value
    if not is_intrinsic and (call := defined(ctx.typer, "assignment(=)", (target, passed))):
        if mask:
            ctx.refuse("a defined assignment under `where` is not supported")
        valid(ctx, call)
        assert isinstance(call, Call)
        calls.subroutine(ctx, call)
        return
    if mask and target.rank != len(mask.extents):
        ctx.refuse("the assignment and its mask differ in rank")
    assign(ctx, target, valid(ctx, ctx.typer.converted(value, target.type)), mask)


def require_assignable(ctx: Context, target: Expr, value: Expr) -> None:
    if not designators.is_designator(target):
        ctx.refuse("an assignment to this kind of target is not supported")
    if value.rank not in (0, target.rank):
        ctx.refuse("the two sides of the assignment differ in rank")
    if isinstance(target, Var) and isinstance(ctx.storage_of(target.variable), Register):
        ctx.refuse(f"`{target.variable.name}` counts the iterations of this loop and cannot be assigned")
    if target.type.polymorphic:
        ctx.refuse("an assignment to a polymorphic variable is not supported")
    require_ordinary(ctx, target.type)
    if owns_memory(ctx, target.type) and base_variable(target) in ctx.mapped:
        ctx.refuse("this assignment would reallocate components that are mapped")


def _source(
    ctx: Context, target: Expr, value: Expr, mask: Elements | None, is_held: bool, cleanup: ExitStack
) -> Elements:
    """`is_held` if storing the value could change it."""
    source, is_deep = arrays.elements(ctx, value), owns_memory(ctx, target.type)
    # Nothing else refers to the components of a function's result or of a constructor.
    if is_deep and (value.rank != target.rank or not isinstance(value, Call | StructureConstructor)):
        at = source.at
        source = Elements(
            source.extents, lambda position: lifetime.independent(ctx, target.type, at(position))
        )
    if not target.rank:
        only = source.at(())
        return Elements((), lambda _: only)
    if not (is_deep or is_held):
        return source
    length = strings.length(ctx, value) if value.type.category == "character" else None
    source = Elements(source.extents or arrays.elements(ctx, target).extents, source.at)
    return arrays.place_elements(
        ctx, arrays.evaluated(ctx, source, scalar_type(ctx, value.type), cleanup, mask, length)
    )


def _put(ctx: Context, target: Expr, source: Elements, mask: Elements | None) -> None:
    addresses = designators.scalar_or_array_addresses(ctx, target)
    with (
        arrays.positions(ctx, arrays.common_extents(addresses, source)) as position,
        arrays.only_if(ctx, mask, position),
    ):
        new, address = source.at(position), addresses.at(position)
        if target.type.category == "derived":
            lifetime.release(ctx, target.type, Cell(address))
        expressions.store(ctx, new, address)


def store(ctx: Context, target: Expr, value: Expr) -> None:
    """Defines a new variable, whose components hold nothing yet."""
    source = arrays.elements(ctx, value)
    copied = Elements(source.extents, lambda at: lifetime.independent(ctx, target.type, source.at(at)))
    arrays.copy(ctx, copied, designators.scalar_or_array_addresses(ctx, target))


def assign(ctx: Context, target: Expr, value: Expr, mask: Elements | None = None) -> None:
    require_assignable(ctx, target, value)
    if isinstance(value, Unary) and value.operator == "convert" and value.type.category == "character":
        value = value.operand  # Storing a string pads or cuts it.
    reallocates = not mask and allocation.may_reallocate(ctx, target, value)
    is_deferred = reallocates and designators.entity_of(target).has_deferred_length
    # An array that gets another length is freed before any element is stored.
    is_held = bool(value.rank or value.type.category == "character") and aliasing.needs_temporary(
        target, value, elementwise=not is_deferred
    )
    if aliasing.subscripts_conflict(target, target):
        target = once.subscripts(ctx, target)
    elif reallocates or not value.rank:
        target = once.called(ctx, target)
    is_measured = value.type.category == "character" and value.type.length is None
    if target.rank and (is_measured or (reallocates and allocation.has_own_bounds(value))):
        value = once.called(ctx, value)
    with ExitStack() as cleanup:
        source = _source(ctx, target, value, mask, is_held, cleanup)
        if reallocates:
            length = None
            if value.type.category == "character" and value.rank:
                length = strings.length(ctx, value)
            elif value.type.category == "character":
                string = strings.parts(ctx, source.at(()))
                length, kept = string.length, strings.whole(ctx, strings.resized(ctx, string, string.length))
                source = Elements((), lambda _: kept)
            lowers = allocation.lower_bounds(ctx, value) if value.rank else ()
            allocation.fit(ctx, target, lowers, source.extents, length)
        _put(ctx, target, source, mask)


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
