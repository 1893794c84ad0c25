"""`select type` and `select rank`: a chain of tests, each with its own view of the selector."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import assumed_rank, designators, polymorphic
from compiler_core.lower.stmt import control, scoping
from compiler_core.lower.storage import Cell, Indirect, Storage, base_of, described_array
from compiler_core.lower.types import lineage, stored_type
from compiler_core.pft import nodes as pft
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import Statement
from compiler_core.sema.symbols import Unknown, Variable
from compiler_core.sema.typed import has_assumed_rank
from compiler_core.sema.types import Type
from compiler_core.syntax.expressions import Name, Star
from compiler_core.syntax.statements import Associate, Case


def _case(branch: pft.Branch) -> Case:
    assert isinstance(branch.stmt, Case)
    return branch.stmt


def _alias(ctx: Context, node: pft.SelectConstruct, branch: pft.Branch) -> tuple[Context, Variable]:
    typer, name = inner_typer(ctx.typer, branch, node), node.stmt.alias or node.stmt.selector
    alias = (
        typer.scope.symbols[name.id] if isinstance(name, Name) else Unknown("", "the selector needs a name")
    )
    if not isinstance(alias, Variable) or not alias.type.is_known:
        with ctx.b.at(ctx.at(branch.index)):
            ctx.refuse(alias.type.reason if isinstance(alias, Variable) else getattr(alias, "reason", ""))
    return replace(ctx, typer=typer), alias


def _of_rank(ctx: Context, alias: Variable, selector: Storage, cleanup: ExitStack) -> Storage:
    b, type_ = ctx.b, stored_type(ctx, alias)
    if alias.form == "assumed-rank":
        return selector
    if isinstance(selector, Indirect):
        assert isinstance(type_, ir.Box)
        return assumed_rank.retyped(ctx, selector, type_, cleanup)
    assert isinstance(selector, Cell)
    seen = b.convert(selector.address, type_ if isinstance(type_, ir.Box) else ir.Ref(type_))
    return (
        described_array(b, seen, [b.index(1)] * alias.rank, False, alias.name) if alias.rank else Cell(seen)
    )


def in_branch(
    ctx: Context, node: pft.SelectConstruct, branch: pft.Branch, selector: Storage, cleanup: ExitStack
) -> Context:
    """With the associate name, as this branch sees it."""
    ctx, alias = _alias(ctx, node, branch)
    if node.stmt.kind == "rank":
        return ctx.binding({alias: _of_rank(ctx, alias, selector, cleanup)})
    return ctx.binding({alias: polymorphic.seen_as(ctx, designators.dereferenced(ctx, selector), alias.type)})


def selector_of(ctx: Context, node: pft.SelectConstruct, cleanup: ExitStack) -> Storage:
    selector = ctx.valid(ctx.typer.expr(node.stmt.selector))
    if has_assumed_rank(selector) != (node.stmt.kind == "rank"):
        ctx.refuse(f"this selector is not supported in `select {node.stmt.kind}`")
    if node.stmt.kind == "rank":
        return designators.storage_of(ctx, selector)
    place = scoping.selected(ctx, selector, cleanup)
    polymorphic.require_described(ctx, base_of(place))
    return place


def _has_type(ctx: Context, box: Value, guard: Type) -> Value:
    dynamic, wanted = ctx.b.dynamic_type(box), polymorphic.type_id(ctx, guard)
    if guard.polymorphic:
        return polymorphic.extends(ctx, dynamic, wanted, guard.record)
    return ctx.b.compare("==", dynamic, wanted)


def _has_rank(ctx: Context, box: Value, rank: int | None) -> Value:
    """None is `rank(*)`. An assumed size shows as a last extent of -1, and matches no other case."""
    b, actual = ctx.b, assumed_rank.rank_of(ctx, box)
    last = b.binary("arith.maxsi", b.arithmetic("-", actual, 1), 0)
    has_size = b.compare(">=", b.box_dims(box, last)[1], 0)
    if rank is None:
        return b.binary("arith.xori", has_size, 1)
    return b.binary("arith.andi", b.compare("==", actual, rank), has_size)


def construct(ctx: Context, node: pft.SelectConstruct) -> None:
    def run(outer: Context, branch: pft.Branch) -> None:
        with scoping.Ending(ctx.b) as cleanup:
            inner = in_branch(outer, node, branch, selector, cleanup)
            cleanup.passed_by_branches(inner, branch).body(branch.body, node.end_label)

    with scoping.Ending(ctx.b) as cleanup:
        selector = selector_of(ctx, node, cleanup)
        box = base_of(designators.dereferenced(ctx, selector))
        with control.exitable(cleanup.passed_by_branches(ctx, node), node, node.stmt.name) as inner:
            arms: list[tuple[tuple[bool, bool, int], control.Arm]] = []
            for branch in node.branches:
                case, alias = _case(branch), _alias(ctx, node, branch)[1]
                rank = None if case.values and isinstance(case.values[0], Star) else alias.rank
                test = (
                    partial(_has_type, ctx, box, alias.type)
                    if case.type
                    else partial(_has_rank, ctx, box, rank)
                )
                # `type is` goes before `class is`, an extension before its parent, and the default last.
                is_default = not (case.type or case.values)
                order = is_default, alias.type.polymorphic, -len(lineage(ctx, alias.type))
                arms.append((order, (None if is_default else test, partial(run, inner, branch))))
            arms.sort(key=lambda arm: arm[0])
            control.choose(ctx, [arm for _, arm in arms], control.needs_blocks(node))


def around(ctx: Context, body: Iterable[Statement], index: int, parent: Statement | None = None) -> Context:
    """With the names of the constructs around a statement, and none of their other effects."""
    node = next(
        (candidate for candidate in body if candidate.index <= index <= pft.last_index(candidate)), None
    )
    match node:
        case None:
            return ctx
        case pft.BlockConstruct():
            ctx = scoping.in_block(ctx, node, ExitStack())
        case pft.Construct(stmt=Associate() as opener):
            ctx = scoping.in_associate(ctx, node, opener, ExitStack())
        case pft.Branch() if isinstance(parent, pft.SelectConstruct) and parent.stmt.kind != "case":
            select, branch, outer = parent, node, ctx
            ctx = (
                ctx.attempt(
                    lambda: in_branch(
                        outer, select, branch, selector_of(outer, select, ExitStack()), ExitStack()
                    )
                )
                or ctx
            )
    return around(ctx, pft.nested_in(node), index, node)
