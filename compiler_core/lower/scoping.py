"""`block` and `associate`, which bring names of their own."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.lower import assignments, control, designators, statements, variables
from compiler_core.lower.context import Context
from compiler_core.lower.storage import Cell, Storage
from compiler_core.pft import nodes as pft
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr
from compiler_core.syntax.statements import Associate


def block(ctx: Context, node: pft.BlockConstruct) -> None:
    typer = inner_typer(ctx.typer, node)
    owner = typer.scope.owner
    declared = [
        each for each in typer.scope.symbols.values() if isinstance(each, Variable) and each.owner == owner
    ]
    with ExitStack() as cleanup:
        # A branch out of the block would pass over what frees its variables.
        make = partial(variables.own, None if control.branches(node) else cleanup)
        ctx = variables.bind_all(replace(ctx, typer=typer), declared, make)
        with control.exitable(ctx, node, node.stmt.name) as inner:
            statements.body(inner, node.body, node.end_label)


def _selected(ctx: Context, selector: Expr) -> Storage:
    if not selector.rank:
        return Cell(designators.address(ctx, selector))
    return designators.section(ctx, selector) or ctx.refuse(
        "associating a name with this kind of array is not supported"
    )


def associate(ctx: Context, node: pft.Construct, opener: Associate) -> None:
    typer, storage = inner_typer(ctx.typer, node), {}
    for association in opener.associations:
        place = _selected(ctx, assignments.valid(ctx, ctx.typer.expr(association.selector)))
        alias = typer.scope.symbols[association.alias.id]
        assert isinstance(alias, Variable)
        storage[alias] = place
    with control.exitable(replace(ctx, typer=typer).binding(storage), node, opener.name) as inner:
        statements.body(inner, node.body, node.end_label)
