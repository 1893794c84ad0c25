"""The assignment statement, intrinsic or defined, and `where`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import aliasing, arrays, assignment, calls, designators, scalars
from compiler_core.pft import nodes as pft
from compiler_core.sema import fold
from compiler_core.sema.calls import defined
from compiler_core.sema.typed import Call, Invalid
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Expr as Syntax


def assignment_statement(ctx: Context, statement: stmt.Assignment, mask: Elements | None = None) -> None:
    target, value = (ctx.valid(ctx.typer.expr(side)) for side in (statement.target, statement.value))
    is_intrinsic = target.type.category != "derived" and not isinstance(
        ctx.typer.converted(value, target.type), Invalid
    )
    # The right-hand side of a defined assignment is passed as if it were in parentheses.
    is_copied = aliasing.may_overlap(target, value) or aliasing.needs_temporary(target, value)
    passed = fold.unary("()", value) if is_copied else value
    if not is_intrinsic and (call := defined(ctx.typer, "assignment(=)", (target, passed))):
        if mask:
            ctx.refuse("a defined assignment under `where` is not supported")
        ctx.valid(call)
        assert isinstance(call, Call)
        calls.subroutine(ctx, call)
        return
    if mask and target.rank != len(mask.extents):
        ctx.refuse("the assignment and its mask differ in rank")
    assignment.assign(ctx, target, ctx.valid(ctx.typer.converted(value, target.type)), mask)


def _mask(ctx: Context, condition: Syntax | None, within: Elements | None, cleanup: ExitStack) -> Elements:
    """Computed once, since the assignments under it may change what it reads."""
    if condition is None:
        assert within is not None
        return within
    test = ctx.elements(ctx.valid(ctx.typer.logical(condition)))
    if not test.extents or (within and len(within.extents) != len(test.extents)):
        ctx.refuse("a mask has the wrong rank")
    room = designators.place_addresses(ctx, arrays.temporary(ctx, ir.Logical(1), test.extents, cleanup))
    if within:
        arrays.copy(ctx, Elements((), lambda _: ctx.b.number(0, ir.I1)), room)
    arrays.copy(ctx, test, room, within)
    return Elements(room.extents, lambda at: scalars.load(ctx, room.at(at)))


def _without(ctx: Context, within: Elements | None, taken: Elements) -> Elements:
    def at(position: Sequence[Value]) -> Value:
        rest = ctx.b.binary("arith.xori", taken.at(position), 1)
        return ctx.b.binary("arith.andi", within.at(position), rest) if within else rest

    return Elements(taken.extents, at)


def where_statement(ctx: Context, statement: stmt.Stmt, within: Elements | None = None) -> None:
    if isinstance(statement, stmt.Assignment):
        assignment_statement(ctx, statement, within)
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
