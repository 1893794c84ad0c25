"""`block` and `associate`, which bring names of their own."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, hoisting
from compiler_core.lower.expr.trees import has_vector_subscript, is_designator
from compiler_core.lower.stmt import control, variables
from compiler_core.lower.storage import Cell, Storage
from compiler_core.pft import nodes as pft
from compiler_core.pft.nodes import nested_in
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import Statement
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr
from compiler_core.syntax.statements import Associate


def _in_block(ctx: Context, node: pft.BlockConstruct, cleanup: ExitStack | None) -> Context:
    typer = inner_typer(ctx.typer, node)
    symbols = typer.scope.symbols.values()
    declared = [
        symbol for symbol in symbols if isinstance(symbol, Variable) and symbol.owner == typer.scope.owner
    ]
    return variables.bind_all(replace(ctx, typer=typer), declared, partial(variables.own, cleanup))


def block(ctx: Context, node: pft.BlockConstruct) -> None:
    with ExitStack() as cleanup:
        # A branch out of the block would pass over what frees its variables.
        ctx = _in_block(ctx, node, None if control.may_branch_out(node) else cleanup)
        with control.exitable(ctx, node, node.stmt.name) as inner:
            inner.body(node.body, node.end_label)


def _selected(ctx: Context, selector: Expr) -> Storage:
    if not ctx.valid(selector).rank:
        return Cell(designators.address(ctx, selector))
    if is_designator(selector) and not has_vector_subscript(selector):
        return designators.section(ctx, selector) or ctx.refuse(
            "a name for this kind of section is not supported"
        )
    return hoisting.snapshot(ctx, selector, "selector")


def _in_associate(ctx: Context, node: pft.Construct, opener: Associate) -> Context:
    typer, storage = inner_typer(ctx.typer, node), {}
    for association in opener.associations:
        place = ctx.attempt(partial(_selected, ctx, ctx.typer.expr(association.selector)))
        if place and isinstance(alias := typer.scope.symbols[association.alias.id], Variable):
            storage[alias] = place
    return replace(ctx, typer=typer).binding(storage)


def associate(ctx: Context, node: pft.Construct, opener: Associate) -> None:
    with control.exitable(_in_associate(ctx, node, opener), node, opener.name) as inner:
        inner.body(node.body, node.end_label)


def around(ctx: Context, body: Iterable[Statement], index: int) -> Context:
    """With the names of the constructs around a statement, and none of their other effects."""
    node = next(
        (candidate for candidate in body if candidate.index <= index <= pft.last_index(candidate)), None
    )
    match node:
        case None:
            return ctx
        case pft.BlockConstruct():
            ctx = _in_block(ctx, node, ExitStack())
        case pft.Construct(stmt=Associate() as opener):
            ctx = _in_associate(ctx, node, opener)
    return around(ctx, nested_in(node), index)
