"""Chooses the rule for each statement and construct. Other files reach it through the `Context`.

A statement that is refused becomes an opaque call, and the next is lowered as usual. A label gets a basic
block only if something branches to it. All loads and stores of a statement that names a `volatile` variable
are volatile, which is more than is needed but spares every other rule from knowing.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from compiler_core.ir import Label
from compiler_core.lower.context import Context
from compiler_core.lower.expr import calls, externals
from compiler_core.lower.intrinsics import host_subroutines, ieee_modes, subroutines
from compiler_core.lower.io import stopping
from compiler_core.lower.io.statements import io_statement
from compiler_core.lower.omp import directives, in_place, target
from compiler_core.lower.stmt import (
    allocation,
    assignments,
    control,
    forall,
    pointer_statements,
    scoping,
    selecting,
)
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft import nodes as pft
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.calls import intrinsic_subroutine, subroutine
from compiler_core.sema.symbols import Procedure, StatementFunction
from compiler_core.sema.typed import Call
from compiler_core.sema.volatility import names_volatile
from compiler_core.spec.intrinsics import SUBROUTINES
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Apply, Name
from compiler_core.syntax.expressions import Expr as Syntax


def body(ctx: Context, nodes: pft.Body, end_label: int | None = None) -> None:
    """`end_label` is that of the statement that closes the sequence."""
    wanted = control.branch_targets(ctx.db, ctx.unit)
    own = {
        label: Label(str(label))
        for label in (*(node.label for node in nodes), end_label)
        if label and label in wanted
    }
    if own and not any(map(control.needs_blocks, nodes)):
        own = {}
    ctx = replace(ctx, labels={**ctx.labels, **own}) if own else ctx
    run = 0
    for node in nodes:
        if node.label in own:
            ctx.b.place(own.pop(node.label))
        run = run + 1 if isinstance(getattr(node, "stmt", None), stmt.Assignment) else 0
        if ctx.sketched and run > 2:
            continue
        with ctx.b.at(ctx.at(node.index)), ctx.b.volatile(names_volatile(ctx.typer, node)):
            _guarded(ctx, node)
    if end_label in own:
        ctx.b.place(own[end_label])


def _guarded(ctx: Context, node: pft.Executable) -> None:
    def lower() -> bool:
        _node(ctx, node)
        return True

    if not ctx.attempt(lower) and not isinstance(node, pft.Simple):
        # The kernels in a construct that was refused still show.
        for construct in device_constructs(ctx.db, ctx.unit):
            if construct.is_kernel and node.index <= construct.index <= node.last:
                with ctx.b.at(ctx.at(construct.index)):
                    target.region(ctx, construct.index)


def _node(ctx: Context, node: pft.Executable) -> None:
    match node:
        case pft.Simple():
            statement(ctx, node.stmt)
        case pft.IfConstruct():
            control.if_construct(ctx, node)
        case pft.DoConstruct(stmt=stmt.Do(control=stmt.Concurrent() as header)):
            forall.concurrent(ctx, node, header)
        case pft.DoConstruct():
            control.do_construct(ctx, node)
        case pft.SelectConstruct() if node.stmt.kind != "case":
            selecting.construct(ctx, node)
        case pft.SelectConstruct():
            control.select_construct(ctx, node)
        case pft.WhereConstruct():
            assignments.where_construct(ctx, node)
        case pft.BlockConstruct():
            scoping.block(ctx, node)
        case pft.Construct(stmt=stmt.Associate() as opener):
            scoping.associate(ctx, node, opener)
        case pft.OmpConstruct():
            directives.construct(ctx, node)
        case pft.BrokenConstruct():
            ctx.refuse("this construct has a syntax error")
        case pft.Construct(stmt=stmt.Forall()):
            forall.forall(ctx, node)
        case _:
            ctx.refuse("coarrays are not supported")


def unparsed(code: str, message: str) -> str:
    return f"syntax error: {message}" if code == "syntax-error" else message


def _defines_statement_function(ctx: Context, assignment: stmt.Assignment) -> bool:
    name = assignment.target.base if isinstance(assignment.target, Apply) else None
    return isinstance(name, Name) and isinstance(ctx.typer.scope.lookup(name.id), StatementFunction)


def _call(ctx: Context, procedure: Syntax, args: Sequence[Syntax]) -> None:
    name = intrinsic_subroutine(ctx.typer, procedure.id) if isinstance(procedure, Name) else ""
    if name in subroutines.KEYWORDS:
        subroutines.call(ctx, name, args)
        return
    if name in ieee_modes.NAMES and isinstance(procedure, Name) and ctx.typer.scope.lookup(procedure.id):
        ieee_modes.call(ctx, name, args)
        return
    is_users = (
        name not in SUBROUTINES
        and name in host_subroutines.NAMES
        and sole_definition(ctx.db, ctx.unit, Procedure(name))
    )
    if name in host_subroutines.NAMES and not is_users:
        host_subroutines.call(ctx, name, args)
        return
    call = ctx.valid(subroutine(externals.assuming_external(ctx, name), procedure, args))
    if not isinstance(call, Call):
        ctx.refuse("this is not a subroutine")
    if labels := stmt.alternate_returns(args):
        chosen = ctx.call(call).results or ctx.refuse(
            f"`{call.procedure.name}` has no known alternate returns"
        )
        control.computed_goto(ctx, chosen[0], labels)
    else:
        calls.subroutine(ctx, call)


def statement(ctx: Context, node: stmt.Stmt) -> None:
    match node:
        case stmt.Assignment() if ctx.in_place:
            in_place.assignment(ctx, node)
        case stmt.Assignment():
            if not _defines_statement_function(ctx, node):
                assignments.assignment_statement(ctx, node)
        case stmt.Call(procedure, args, ()):
            _call(ctx, procedure, args)
        case stmt.IfStatement():
            control.if_statement(ctx, node)
        case stmt.WhereStatement():
            assignments.where_statement(ctx, node)
        case stmt.ForallStatement() if ctx.b.loc:
            forall.forall(ctx, pft.Simple(ctx.b.loc.index, None, node))
        case stmt.PointerAssignment():
            pointer_statements.pointer_assignment(ctx, node)
        case stmt.Action("nullify", args):
            pointer_statements.nullify(ctx, args)
        case stmt.Allocate():
            allocation.allocate(ctx, node)
        case stmt.Action("deallocate", args):
            allocation.deallocate(ctx, args)
        case stmt.Jump() | stmt.Goto() | stmt.Action("return"):
            control.jump(ctx, node)
        case stmt.Action("continue") | stmt.Format() | decl.Data() | decl.Namelist():
            pass
        case Directive():
            directives.standalone(ctx, node)
        case stmt.BadStatement():
            ctx.refuse(unparsed(node.code, node.message))
        case stmt.Action("include"):
            ctx.refuse("the included file was not found")
        case stmt.Io():
            io_statement(ctx, node)
        case stmt.Action("stop" | "error stop"):
            stopping.statement(ctx, node)
        case stmt.Action(keyword):
            ctx.refuse(f"`{keyword}` is not supported")
        case decl.Header(name=Name(name)):
            if ctx.entry and ctx.entry[0] == name:
                ctx.b.place(ctx.entry[1])
        case _:
            ctx.refuse("this statement is not supported here")
