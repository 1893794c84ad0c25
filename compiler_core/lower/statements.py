"""Sequences of statements. One that cannot be lowered becomes an opaque call, and the rest goes on."""

from __future__ import annotations

from dataclasses import replace

from compiler_core.ir import Label
from compiler_core.lower import assignments, calls, control, scoping
from compiler_core.lower.context import Context
from compiler_core.lower.omp import constructs, target
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft import nodes as pft
from compiler_core.sema.calls import subroutine
from compiler_core.sema.symbols import StatementFunction
from compiler_core.sema.typed import Call
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Apply, Name


def body(ctx: Context, nodes: pft.Body, end_label: int | None = None) -> None:
    """`end_label` is that of the statement that closes the sequence."""
    wanted = control.branch_targets(ctx.db, ctx.unit)
    own = {
        label: Label(str(label))
        for label in (*(node.label for node in nodes), end_label)
        if label and label in wanted
    }
    if own and not any(map(control.branches, nodes)):
        own = {}
    ctx = replace(ctx, labels={**ctx.labels, **own}) if own else ctx
    for node in nodes:
        if node.label in own:
            ctx.b.place(own.pop(node.label))
        with ctx.b.at(ctx.at(node.index)):
            _guarded(ctx, node)
    if end_label in own:
        ctx.b.place(own[end_label])


def _guarded(ctx: Context, node: pft.Executable) -> None:
    def lower() -> bool:
        _node(ctx, node)
        return True

    if not ctx.attempt(lower) and not isinstance(node, pft.Simple):
        # The kernels in a construct that was refused still show.
        for each in device_constructs(ctx.db, ctx.unit):
            if each.is_kernel and node.index < each.index <= node.last:
                with ctx.b.at(ctx.at(each.index)):
                    target.region(ctx, each.index)


def _node(ctx: Context, node: pft.Executable) -> None:
    match node:
        case pft.Simple():
            statement(ctx, node.stmt)
        case pft.IfConstruct():
            control.if_construct(ctx, node)
        case pft.DoConstruct():
            control.do_construct(ctx, node)
        case pft.SelectConstruct():
            control.select_construct(ctx, node)
        case pft.WhereConstruct():
            assignments.where_construct(ctx, node)
        case pft.BlockConstruct():
            scoping.block(ctx, node)
        case pft.Construct(stmt=stmt.Associate() as opener):
            scoping.associate(ctx, node, opener)
        case pft.OmpConstruct():
            constructs.construct(ctx, node)
        case pft.BrokenConstruct():
            ctx.refuse("this construct has a syntax error")
        case _:
            ctx.refuse(
                f"{'`forall`' if isinstance(node.stmt, stmt.Forall) else 'a coarray'} is not supported"
            )


def _defines_statement_function(ctx: Context, assignment: stmt.Assignment) -> bool:
    name = assignment.target.base if isinstance(assignment.target, Apply) else None
    return isinstance(name, Name) and isinstance(ctx.typer.scope.lookup(name.id), StatementFunction)


def statement(ctx: Context, node: stmt.Stmt) -> None:
    typer = ctx.typer
    match node:
        case stmt.Assignment():
            if not _defines_statement_function(ctx, node):
                assignments.assignment(ctx, node)
        case stmt.Call(procedure, args, ()):
            call = assignments.valid(ctx, subroutine(typer, procedure, args))
            if not isinstance(call, Call) or call.rank:
                ctx.refuse("a call of an elemental subroutine with arrays is not supported")
            calls.emit(ctx, call)
        case stmt.IfStatement():
            control.if_statement(ctx, node)
        case stmt.WhereStatement():
            assignments.where_statement(ctx, node)
        case stmt.PointerAssignment(pointer, pointee):
            assignments.pointer_assignment(ctx, typer.expr(pointer), typer.expr(pointee))
        case stmt.Action("nullify", pointers):
            for pointer in pointers:
                assignments.pointer_assignment(ctx, typer.expr(pointer), None)
        case stmt.Jump() | stmt.Goto() | stmt.Action("return", ()):
            control.jump(ctx, node)
        case stmt.Action("continue") | stmt.Format() | decl.Data() | decl.Namelist():
            pass
        case Directive():
            constructs.standalone(ctx, node)
        case stmt.BadStatement():
            ctx.refuse(f"syntax error: {node.message}")
        case stmt.Action("include"):
            ctx.refuse("the included file was not found")
        case stmt.Io(keyword) | stmt.Action(keyword):
            ctx.refuse(f"`{keyword}` is not supported")
        case stmt.Allocate() | stmt.ForallStatement() | decl.Header():
            keywords = {stmt.Allocate: "allocate", stmt.ForallStatement: "forall", decl.Header: "entry"}
            ctx.refuse(f"`{keywords[type(node)]}` is not supported")
        case _:
            ctx.refuse("this statement is not supported here")
