"""Array and structure constructors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import (
    arrays,
    assignment,
    designators,
    hoisting,
    lifetime,
    looping,
    pointers,
    strings,
)
from compiler_core.lower.expr.trees import Addressed, has_effects, is_whole
from compiler_core.lower.storage import ArrayPlace, Indirect, Register, contiguous_array, spilled
from compiler_core.lower.types import scalar_type, size_of
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr, ImpliedDo


def _each_item(ctx: Context, items: Sequence[Expr | ImpliedDo], act: Callable[[Context, Expr], None]) -> None:
    for item in items:
        if isinstance(item, Expr):
            act(ctx, item)
            continue
        limits = [ctx.value(limit) for limit in (item.lower, item.upper, item.step)]
        with looping.counting(ctx, limits, item.index.name, as_blocks=False) as value:
            _each_item(ctx.binding({item.index: Register(value)}), item.items, act)


def _with_fixed_bounds(ctx: Context, loop: ImpliedDo) -> ImpliedDo:
    """A loop runs twice: to count its items, and to compute them."""
    lower, upper, step = (hoisting.calls(ctx, limit) for limit in (loop.lower, loop.upper, loop.step))
    return replace(loop, lower=lower, upper=upper, step=step)


def _looped_size(ctx: Context, loop: ImpliedDo) -> Value:
    b, total = ctx.b, spilled(ctx.b, ctx.b.index(0), "size")

    def count(inner: Context, item: Expr) -> None:

        size = arrays.size(inner, inner.elements(item).extents if item.rank else ())
        b.store(b.arithmetic("+", b.load(total), size), total)

    _each_item(ctx, [loop], count)
    return b.load(total)


def _first_length(ctx: Context, item: Expr | ImpliedDo, lowered: Elements | ImpliedDo) -> Value:
    """All the strings of a constructor are as long as its first."""
    if isinstance(lowered, Elements) and not lowered.extents:
        return strings.parts(ctx, lowered.at(())).length
    while isinstance(item, ImpliedDo):
        ctx, item = ctx.binding({item.index: Register(ctx.value(item.lower))}), item.items[0]
    if has_effects(item):
        ctx.refuse("the length of this constructor's strings needs a call of an impure function")
    return strings.length(ctx, item)


def _cannot_be_counted(item: Expr | ImpliedDo, depth: int = 0) -> bool:
    """Whether finding its size ahead would call an impure function a second time."""
    if isinstance(item, Expr):
        return bool(depth and item.rank) and has_effects(item)
    has_impure_bounds = bool(depth) and any(map(has_effects, (item.lower, item.upper, item.step)))
    return has_impure_bounds or any(_cannot_be_counted(inner, depth + 1) for inner in item.items)


def _grown(ctx: Context, expr: typed.ArrayConstructor) -> ArrayPlace:
    """The items go to a buffer that doubles when it is full."""
    b, element = ctx.b, scalar_type(ctx, expr.type)
    size_of(ctx, element)
    vector = ir.Array((None,), element)
    count, capacity = spilled(b, b.index(0), "count"), spilled(b, b.index(0), "capacity")
    data = spilled(b, b.zero(ir.Heap(vector)), "items")

    def filled() -> ArrayPlace:
        return contiguous_array(b, b.load(data), [b.load(count)])

    def move_to(place: ArrayPlace) -> ArrayPlace:
        lifetime.copy_bytes(ctx, filled(), place)
        b.freemem(b.load(data))
        return place

    def extend(inner: Context, item: Expr) -> None:
        values = inner.elements(item)
        needed = b.arithmetic("+", arrays.size(ctx, values.extents), b.load(count))
        with b.if_(b.compare(">", needed, b.load(capacity))):
            b.store(b.arithmetic("*", needed, 2), capacity)
            larger = b.allocmem(vector, "items", [b.load(capacity)])
            b.store(move_to(contiguous_array(b, larger, [b.load(count)])).base, data)
        append = arrays.appender(ctx, contiguous_array(b, b.load(data), [needed]), count)
        with looping.positions(ctx, values.extents) as position:
            append(values.at(position))

    _each_item(ctx, expr.items, extend)
    return move_to(arrays.on_stack(ctx, element, [b.load(count)], "items"))


def array(ctx: Context, expr: typed.ArrayConstructor) -> ArrayPlace:
    b = ctx.b
    if any(map(_cannot_be_counted, expr.items)):
        return _grown(ctx, expr)
    parts = [
        ctx.elements(item) if isinstance(item, Expr) else _with_fixed_bounds(ctx, item) for item in expr.items
    ]
    total = b.index(0)
    for part in parts:
        size = arrays.size(ctx, part.extents) if isinstance(part, Elements) else _looped_size(ctx, part)
        total = b.arithmetic("+", size, total)
    element, length = scalar_type(ctx, expr.type), None
    if expr.length:
        length = b.binary("arith.maxsi", ctx.index(expr.length), 0)
    elif element == ir.Char(None):
        length = _first_length(ctx, expr.items[0], parts[0])
    place = arrays.on_stack(ctx, element, [total], "items", length)
    append = arrays.appender(ctx, place)

    def extend(values: Elements) -> None:
        with looping.positions(ctx, values.extents) as position:
            append(values.at(position))

    for part in parts:
        if isinstance(part, Elements):
            extend(part)
        else:
            _each_item(ctx, [part], lambda inner, item: extend(inner.elements(item)))
    return place


def structure(ctx: Context, expr: typed.StructureConstructor) -> Value:
    b, type_ = ctx.b, scalar_type(ctx, expr.type)
    record = Addressed(expr.type, 0, b.alloca(type_, expr.type.record.name if expr.type.record else ""))
    for component, given in expr.values:
        field = typed.Field(component.type, component.rank, record, component)
        storage = designators.storage_of(ctx, field)
        if isinstance(storage, Indirect):
            box = ir.pointee(storage.address.type)
            assert isinstance(box, ir.Box)
            b.store(
                pointers.describe(ctx, given if "pointer" in component.attributes else None, box),
                storage.address,
            )
            if given is None or "pointer" in component.attributes or typed.is_null(given):
                continue
        if given is None:
            ctx.refuse(f"the constructor gives no value for `{component.name}`")
        with ExitStack() as guard:
            # An allocatable that is not allocated leaves the component so.
            if component.is_indirect and is_whole(given):
                given = hoisting.calls(ctx, given)
                guard.enter_context(lifetime.if_allocated(ctx, designators.storage_of(ctx, given)))
            assignment.assign(ctx, field, ctx.valid(ctx.typer.converted(given, component.type)), is_new=True)
    return b.load(record.address)
