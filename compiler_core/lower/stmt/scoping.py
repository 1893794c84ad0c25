"""`block` and `associate`, which bring names of their own, and what a branch out of one has to do."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from compiler_core.ir import Label, Unsupported
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context, RetractingBuilder
from compiler_core.lower.expr import actuals, designators, hoisting, results
from compiler_core.lower.stmt import control, variables
from compiler_core.lower.storage import Cell, Place, Storage, Unavailable, counted_from_one
from compiler_core.pft import nodes as pft
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import Statement
from compiler_core.sema.symbols import Variable, as_variable
from compiler_core.sema.typed import Const, Expr, returns_pointer
from compiler_core.syntax.statements import Associate


class Ending(ExitStack):
    """The `cleanup` of a construct that a branch may leave.

    Such a branch notes where it is going and jumps to the end of the construct. After the cleanup, a chain of
    tests sends it on. So the cleanup is emitted once, however many ways out there are.
    """

    def __init__(self, b: RetractingBuilder) -> None:
        super().__init__()
        self._b, self._is_empty = b, True
        self._detours: dict[Label, Label] = {}

    def callback(self, callback: Callable[..., Any], /, *args: Any, **keywords: Any) -> Any:
        self._is_empty = False
        return super().callback(callback, *args, **keywords)

    def passed_by_branches(self, ctx: Context, node: Statement) -> Context:
        """For the body of the construct, once all its cleanup is known."""
        if self._is_empty or not control.needs_blocks(node):
            return ctx

        def detour(label: Label) -> Label:
            return self._detours.setdefault(label, Label("leave"))

        jumps = (
            replace(to, exit=to.exit and detour(to.exit), cycle=to.cycle and detour(to.cycle))
            for to in ctx.jumps
        )
        labels = {number: detour(label) for number, label in ctx.labels.items()}
        return replace(ctx, labels=labels, jumps=tuple(jumps), leave=ctx.leave and detour(ctx.leave))

    def __exit__(self, *failure: Any) -> Any:
        b = self._b
        taken = b.branch_targets() if self._detours and failure[0] is None else set()
        ways = [(label, detour) for label, detour in self._detours.items() if detour in taken]
        if not ways:
            return super().__exit__(*failure)
        way, end = b.alloca(ir.I32, "way"), Label("cleanup")
        for number, detour in enumerate([None, *(detour for _, detour in ways)]):
            if detour:
                b.place(detour)
            b.store(b.number(number, ir.I32), way)
            b.br(end)
        b.place(end)
        super().__exit__(*failure)
        for number, (label, _) in enumerate(ways, 1):
            following = Label("next")
            b.cond_br(b.compare("==", b.load(way), number), label, following)
            b.place(following)
        return False


def in_block(ctx: Context, node: pft.BlockConstruct, cleanup: ExitStack) -> Context:
    typer = inner_typer(ctx.typer, node)
    symbols = filter(None, map(as_variable, typer.scope.symbols.values()))
    declared = [symbol for symbol in symbols if symbol.owner == typer.scope.owner]
    return variables.bind_all(replace(ctx, typer=typer), declared, partial(variables.own, cleanup))


def block(ctx: Context, node: pft.BlockConstruct) -> None:
    with Ending(ctx.b) as cleanup:
        ctx = cleanup.passed_by_branches(in_block(ctx, node, cleanup), node)
        with control.exitable(ctx, node, node.stmt.name) as inner:
            inner.body(node.body, node.end_label)


def selected(ctx: Context, selector: Expr, cleanup: ExitStack) -> Place:
    selector = results.held(ctx, ctx.valid(selector), cleanup)
    if not selector.rank:
        return Cell(designators.address(ctx, selector))
    if returns_pointer(selector):
        return counted_from_one(ctx.b, ctx.array_place(selector))
    if not isinstance(selector, Const) and (place := designators.section(ctx, selector)):
        return place
    if selector.type.polymorphic:
        return actuals.evaluated(ctx, selector, cleanup)
    return hoisting.snapshot(ctx, selector, "selector")


def in_associate(ctx: Context, node: pft.Construct, opener: Associate, cleanup: ExitStack) -> Context:
    typer, storage = inner_typer(ctx.typer, node), dict[Variable, Storage]()
    for association in opener.associations:
        place: Storage
        try:
            with ctx.b.retracting():
                place = selected(ctx, ctx.typer.expr(association.selector), cleanup)
        except Unsupported as refusal:
            ctx.opaque(refusal)
            place = Unavailable(refusal.message)
        if isinstance(alias := typer.scope.symbols[association.alias.id], Variable):
            storage[alias] = place
    return replace(ctx, typer=typer).binding(storage)


def associate(ctx: Context, node: pft.Construct, opener: Associate) -> None:
    with Ending(ctx.b) as cleanup:
        ctx = cleanup.passed_by_branches(in_associate(ctx, node, opener, cleanup), node)
        with control.exitable(ctx, node, opener.name) as inner:
            inner.body(node.body, node.end_label)
