"""Temporaries for array values, and copies between them, one element at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import designators, looping, scalars, strings
from compiler_core.lower.storage import ArrayPlace, contiguous_array, described_array, spilled

_LARGEST_ON_STACK = 4096
"""Elements of a temporary whose size is constant."""


def loaded(ctx: Context, addresses: Elements) -> Elements:
    return replace(addresses, at=lambda position: scalars.load(ctx, addresses.at(position)))


def place_elements(ctx: Context, place: ArrayPlace) -> Elements:
    return loaded(ctx, designators.place_addresses(ctx, place))


def common_extents(*operands: Elements) -> tuple[Value, ...]:
    """Conformable arrays have the same extents, so each is taken from one that knows it as a constant."""
    columns = zip(*(operand.extents for operand in operands if operand.extents), strict=False)
    return tuple(
        next((extent for extent in column if extent.constant is not None), column[0]) for column in columns
    )


def on_stack(
    ctx: Context, element: ir.Type, extents: Sequence[Value], hint: str, length: Value | None = None
) -> ArrayPlace:
    """`length` is that of strings whose type does not give it."""
    if length and element == ir.Char(None):
        b, array = ctx.b, ir.Array((None,) * len(extents), element)
        first = b.convert(strings.buffer(ctx, size(ctx, [length, *extents]), hint).address, ir.Ref(array))
        box = b.embox(first, ir.Box(array), b.shape(extents), length=length)
        return described_array(b, box, [b.index(1)] * len(extents), False, hint)
    if not ir.has_static_size(element):
        ctx.refuse("a temporary array of strings whose length is not constant is not supported")
    known = tuple(int(extent.constant) for extent in extents if extent.constant is not None)
    if len(known) == len(extents):
        return contiguous_array(ctx.b, ctx.b.alloca(ir.Array(known, element), hint), extents)
    return contiguous_array(
        ctx.b, ctx.b.alloca(ir.Array((None,) * len(extents), element), hint, extents), extents
    )


def appender(ctx: Context, place: ArrayPlace, count: Value | None = None) -> Callable[[Value], None]:
    """Fills a vector in order. `count` is the address of the number of elements that it has so far."""
    b, addresses = ctx.b, designators.place_addresses(ctx, place)
    filled = count or spilled(b, b.index(0), "count")

    def append(value: Value) -> None:
        offset = b.load(filled)
        scalars.store(ctx, value, addresses.at([offset]))
        b.store(b.arithmetic("+", offset, 1), filled)

    return append


def vector(ctx: Context, values: Sequence[Value]) -> Elements:
    def at(position: Position) -> Value:
        if position[0].constant in range(len(values)):
            return values[int(position[0].constant or 0)]
        chosen = values[0]
        for number, value in enumerate(values[1:], 1):
            chosen = ctx.b.select(ctx.b.compare("==", position[0], number), value, chosen)
        return chosen

    return Elements((ctx.b.index(len(values)),), at)


def size(ctx: Context, extents: Sequence[Value]) -> Value:
    total = ctx.b.index(1)
    for extent in extents:
        total = ctx.b.arithmetic("*", extent, total)
    return total


def copy(ctx: Context, source: Elements, addresses: Elements, mask: Elements | None = None) -> None:
    with (
        looping.positions(ctx, common_extents(addresses, source)) as position,
        looping.only_if(ctx, mask, position),
    ):
        scalars.store(ctx, source.at(position), addresses.at(position))


def temporary(
    ctx: Context, element: ir.Type, extents: Sequence[Value], cleanup: ExitStack, length: Value | None = None
) -> ArrayPlace:
    count = size(ctx, extents).constant
    if (count is not None and count <= _LARGEST_ON_STACK) or not ir.has_static_size(element):
        return on_stack(ctx, element, extents, "temporary", length)
    address = ctx.b.allocmem(ir.Array((None,) * len(extents), element), "temporary", extents)
    cleanup.callback(ctx.b.freemem, address)
    return contiguous_array(ctx.b, address, extents)


def evaluated(
    ctx: Context,
    source: Elements,
    element: ir.Type,
    cleanup: ExitStack,
    mask: Elements | None = None,
    length: Value | None = None,
) -> ArrayPlace:
    place = temporary(ctx, element, source.extents, cleanup, length)
    copy(ctx, source, designators.place_addresses(ctx, place), mask)
    return place
