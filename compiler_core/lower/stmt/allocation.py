"""`allocate`, `deallocate` and `move_alloc`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import (
    assignment,
    designators,
    hoisting,
    lifetime,
    polymorphic,
    results,
    strings,
)
from compiler_core.lower.expr.trees import entity_of
from compiler_core.lower.storage import dereference, extent_between
from compiler_core.sema.calls import accepts
from compiler_core.sema.typed import Const, Expr
from compiler_core.sema.types import INTEGER, character
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt

_FAILED = 1


def _split(
    ctx: Context, args: Sequence[syntax.Expr], cleanup: ExitStack, *allowed: str
) -> tuple[list[syntax.Expr], dict[str, Expr]]:
    options = {
        argument.name: hoisting.calls(
            ctx, results.held(ctx, ctx.valid(ctx.typer.expr(argument.value)), cleanup)
        )
        for argument in args
        if isinstance(argument, syntax.Keyword)
    }
    for name in options.keys() - {"stat", "errmsg", *allowed}:
        ctx.refuse(f"`{name}=` is not supported")
    return [argument for argument in args if not isinstance(argument, syntax.Keyword)], options


def _set_status(ctx: Context, options: dict[str, Expr], status: int) -> None:
    if stat := options.get("stat"):
        assignment.assign(ctx, stat, ctx.typer.converted(Const(INTEGER, 0, (status,)), stat.type))


def _unless(
    ctx: Context, options: dict[str, Expr], is_wrong: Callable[[], Value], why: str, act: Callable[[], None]
) -> None:
    if "stat" not in options:
        # On a device the check would cost a way to call the host.
        if ctx.side == "host":
            with ctx.b.if_(is_wrong()):
                ctx.stop(why)
        act()
        return
    with ctx.b.if_(is_wrong()) as choice:
        _set_status(ctx, options, _FAILED)
        if errmsg := options.get("errmsg"):
            assignment.assign(
                ctx, errmsg, ctx.typer.converted(Const(character(len(why)), 0, (why,)), errmsg.type)
            )
    with ctx.b.else_(choice):
        act()


def _bounds(ctx: Context, given: Sequence[syntax.Expr]) -> tuple[list[Value], list[Value]]:
    lowers, extents = [], []
    for item in given:
        low, high = (item.low, item.high) if isinstance(item, syntax.Triplet) else (None, item)
        if high is None:
            ctx.refuse("an upper bound is missing")
        lowers.append(ctx.index(ctx.typer.integer(low)) if low else ctx.b.index(1))
        extents.append(extent_between(ctx.b, lowers[-1], ctx.index(ctx.typer.integer(high))))
    return lowers, extents


def _allocate_one(
    ctx: Context, item: syntax.Expr, spec: syntax.TypeSpec | None, options: dict[str, Expr]
) -> None:
    target = hoisting.calls(ctx, ctx.typer.expr(item.base if isinstance(item, syntax.Apply) else item))
    storage, model = (
        designators.writable_descriptor(ctx, target),
        options.get("source") or options.get("mold"),
    )
    dynamic = ctx.typer.type(spec) if spec else model.type if model else target.type.declared
    if target.type.polymorphic and not (dynamic.is_known and accepts(ctx.typer, target.type, dynamic)):
        ctx.refuse(dynamic.reason or f"{target.type} cannot be allocated as {dynamic}")
    if dynamic.is_unlimited and not dynamic.polymorphic:
        ctx.refuse("allocating `class(*)` needs a type, `source=` or `mold=`")
    if model and model.rank not in (0, target.rank):
        ctx.refuse("the rank of `source` or `mold` does not match that of the variable")

    def act() -> None:
        lowers: Sequence[Value] = ()
        extents: Sequence[Value] = ()
        if isinstance(item, syntax.Apply):
            lowers, extents = _bounds(ctx, item.args)
        elif model and model.rank:
            lowers, extents = assignment.lower_bounds(ctx, model), ctx.elements(model).extents
        if len(extents) != target.rank:
            ctx.refuse("the bounds do not match the rank of the variable")
        if not (entity.has_deferred_length or dynamic.category == "character" != target.type.category):
            length = lifetime.kept_length(ctx, storage)
        elif spec and spec.length:
            length = ctx.b.binary("arith.maxsi", ctx.index(ctx.typer.integer(spec.length)), 0)
        elif spec:
            length = ctx.b.index(1)
        else:
            length = strings.length(ctx, model) if model and model.type.category == "character" else None
        source = (
            ctx.valid(ctx.typer.converted(options["source"], target.type)) if "source" in options else None
        )
        values, mold = ctx.elements(source) if source else None, None
        if model and model.type.polymorphic and target.type.polymorphic:
            mold = lifetime.mold_of(ctx, model, values or ctx.elements(model))
        elif target.type.polymorphic:
            mold = polymorphic.mold(ctx, dynamic, length)
        lifetime.allocate(ctx, None if source else target.type, storage, lowers, extents, length, mold)
        if source and values:
            lifetime.initialise_from(ctx, dynamic if mold else target.type, storage, values)

    entity = entity_of(target)
    if "pointer" in entity.attributes:
        act()
    else:
        _unless(
            ctx,
            options,
            partial(lifetime.is_allocated, ctx, storage),
            f"{entity.name} is already allocated",
            act,
        )


def allocate(ctx: Context, statement: stmt.Allocate) -> None:
    with ExitStack() as cleanup:
        items, options = _split(ctx, statement.args, cleanup, "source", "mold")
        _set_status(ctx, options, 0)
        for item in items:
            _allocate_one(ctx, item, statement.type, options)


def deallocate(ctx: Context, args: Sequence[syntax.Expr]) -> None:
    items, options = _split(ctx, args, ExitStack())
    _set_status(ctx, options, 0)
    for target in map(ctx.typer.expr, items):
        storage = designators.writable_descriptor(ctx, target)
        _unless(
            ctx,
            options,
            partial(lifetime.is_unallocated, ctx, storage),
            f"{entity_of(target).name} is not allocated",
            partial(lifetime.deallocate, ctx, target.type, storage),
        )


def move(ctx: Context, source: Expr, target: Expr) -> None:
    old, new = designators.writable_descriptor(ctx, source), designators.writable_descriptor(ctx, target)
    box = ir.pointee(new.address.type)
    if source.rank != target.rank or not accepts(ctx.typer, target.type, source.type):
        ctx.refuse("`move_alloc` between different types is not supported")
    if isinstance(box, ir.Class):
        moved = polymorphic.described(ctx, source.type, dereference(ctx.b, old), box)
        moved = ctx.b.select(lifetime.is_allocated(ctx, old), moved, ctx.b.empty_box(box))
    else:
        moved = ctx.b.convert(ctx.b.load(old.address), box)
    lifetime.nullify(ctx, old)
    lifetime.deallocate_if_allocated(ctx, target.type, new)
    ctx.b.store(moved, new.address)
