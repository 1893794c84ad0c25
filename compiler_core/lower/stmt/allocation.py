"""`allocate`, `deallocate`, `move_alloc`, and the allocation that an assignment may do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, lifetime, strings
from compiler_core.lower.expr import hoisting as once
from compiler_core.lower.io import stopping
from compiler_core.lower.stmt import assignments
from compiler_core.lower.storage import ArrayPlace, Indirect, dereference, extent_between
from compiler_core.sema.typed import Const, Expr, Unary, base_variable
from compiler_core.sema.types import INTEGER, character
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt

_FAILED = 1


def changeable(ctx: Context, expr: Expr) -> Indirect:
    storage = designators.storage_of(ctx, assignments.valid(ctx, expr))
    if not isinstance(storage, Indirect):
        ctx.refuse("a pointer or an allocatable is expected")
    if storage.target:
        ctx.refuse("a target region cannot change what a mapped descriptor refers to in this way")
    return storage


def _unconverted(array: Expr) -> Expr:
    return array.operand if isinstance(array, Unary) and array.operator == "convert" else array


def has_own_bounds(array: Expr) -> bool:
    return designators.is_whole(array := _unconverted(array)) or isinstance(array, Const)


def lower_bounds(ctx: Context, array: Expr) -> Sequence[Value]:
    if has_own_bounds(array):
        return designators.whole_array(ctx, _unconverted(array)).lowers
    return [ctx.b.index(1)] * array.rank


def _split(
    ctx: Context, args: Sequence[syntax.Expr], *allowed: str
) -> tuple[list[syntax.Expr], dict[str, Expr]]:
    options = {
        each.name: once.called(ctx, assignments.valid(ctx, ctx.typer.expr(each.value)))
        for each in args
        if isinstance(each, syntax.Keyword)
    }
    for name in options.keys() - {"stat", "errmsg", *allowed}:
        ctx.refuse(f"`{name}=` is not supported")
    return [each for each in args if not isinstance(each, syntax.Keyword)], options


def _set_status(ctx: Context, options: dict[str, Expr], status: int) -> None:
    if stat := options.get("stat"):
        assignments.assign(ctx, stat, ctx.typer.converted(Const(INTEGER, 0, (status,)), stat.type))


def _unless(
    ctx: Context, options: dict[str, Expr], is_wrong: Callable[[], Value], why: str, act: Callable[[], None]
) -> None:
    if "stat" not in options:
        # On a device the check would cost a way to call the host.
        if ctx.side == "host":
            with ctx.b.if_(is_wrong()):
                stopping.statement(
                    ctx, stmt.Action("error stop", (syntax.Constant("character", why, None, 0, 0),))
                )
        act()
        return
    with ctx.b.if_(is_wrong()) as choice:
        _set_status(ctx, options, _FAILED)
        if errmsg := options.get("errmsg"):
            assignments.assign(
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
        lowers.append(expressions.index(ctx, ctx.typer.integer(low)) if low else ctx.b.index(1))
        extents.append(extent_between(ctx.b, lowers[-1], expressions.index(ctx, ctx.typer.integer(high))))
    return lowers, extents


def _allocate_one(
    ctx: Context, item: syntax.Expr, spec: syntax.TypeSpec | None, options: dict[str, Expr]
) -> None:
    target = once.called(ctx, ctx.typer.expr(item.base if isinstance(item, syntax.Apply) else item))
    storage, model = changeable(ctx, target), options.get("source") or options.get("mold")
    dynamic = ctx.typer.type(spec) if spec else model.type if model else target.type.declared
    if target.type.polymorphic and dynamic != target.type.declared:
        ctx.refuse("allocating a polymorphic variable with another type than its own is not supported")
    if model and model.rank not in (0, target.rank):
        ctx.refuse("the rank of `source` or `mold` does not match that of the variable")

    def act() -> None:
        lowers: Sequence[Value] = ()
        extents: Sequence[Value] = ()
        if isinstance(item, syntax.Apply):
            lowers, extents = _bounds(ctx, item.args)
        elif model and model.rank:
            lowers, extents = lower_bounds(ctx, model), arrays.elements(ctx, model).extents
        if len(extents) != target.rank:
            ctx.refuse("the bounds do not match the rank of the variable")
        if not entity.has_deferred_length:
            length = lifetime.kept_length(ctx, storage)
        elif spec and spec.length:
            length = ctx.b.binary("arith.maxsi", expressions.index(ctx, ctx.typer.integer(spec.length)), 0)
        elif spec:
            length = ctx.b.index(1)
        else:
            length = strings.length(ctx, model) if model and model.type.category == "character" else None
        lifetime.allocate(ctx, target.type.declared, storage, lowers, extents, length)
        if source := options.get("source"):
            assignments.store(ctx, target, assignments.valid(ctx, ctx.typer.converted(source, target.type)))

    entity = designators.entity_of(target)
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
    items, options = _split(ctx, statement.args, "source", "mold")
    _set_status(ctx, options, 0)
    for item in items:
        _allocate_one(ctx, item, statement.type, options)


def _is_missing(ctx: Context, storage: Indirect) -> Value:
    return ctx.b.binary("arith.xori", lifetime.is_allocated(ctx, storage), 1)


def deallocate(ctx: Context, args: Sequence[syntax.Expr]) -> None:
    items, options = _split(ctx, args)
    _set_status(ctx, options, 0)
    for target in map(ctx.typer.expr, items):
        storage = changeable(ctx, target)
        _unless(
            ctx,
            options,
            partial(_is_missing, ctx, storage),
            f"{designators.entity_of(target).name} is not allocated",
            partial(lifetime.deallocate, ctx, target.type, storage),
        )


def move(ctx: Context, source: Expr, target: Expr) -> None:
    old, new = changeable(ctx, source), changeable(ctx, target)
    if old.address.type != new.address.type:
        ctx.refuse("`move_alloc` between different types is not supported")
    moved = ctx.b.load(old.address)
    lifetime.nullify(ctx, old)
    lifetime.deallocate_if_allocated(ctx, target.type, new)
    ctx.b.store(moved, new.address)


def may_reallocate(ctx: Context, target: Expr, value: Expr) -> bool:
    """A target region may not change the allocation of what is mapped."""
    is_allocatable = (
        designators.is_whole(target) and "allocatable" in designators.entity_of(target).attributes
    )
    return is_allocatable and value.rank == target.rank and base_variable(target) not in ctx.mapped


def fit(
    ctx: Context, target: Expr, lowers: Sequence[Value], extents: Sequence[Value], length: Value | None
) -> None:
    """Gives an allocatable the shape and length of what is about to be assigned to it."""
    b, storage = ctx.b, changeable(ctx, target)
    place = dereference(b, storage)
    pairs = list(zip(place.extents, extents, strict=True)) if isinstance(place, ArrayPlace) else []
    if not designators.entity_of(target).has_deferred_length:
        length = lifetime.kept_length(ctx, storage)
    elif length and (known := lifetime.string_length(ctx, place)):
        pairs.append((known, length))
    differences = [_is_missing(ctx, storage), *(b.compare("/=", *pair) for pair in pairs)]
    with b.if_(reduce(partial(b.binary, "arith.ori"), differences)):
        lifetime.deallocate_if_allocated(ctx, target.type, storage)
        lifetime.allocate(ctx, target.type.declared, storage, lowers, extents, length)
