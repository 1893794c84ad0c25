"""The intrinsics that search an array, or give its elements in another order."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import arrays, designators, looping, scalars, strings
from compiler_core.lower.expr.trees import Computed
from compiler_core.lower.intrinsics.rules import (
    along,
    argument,
    cell,
    dimension,
    either,
    operand,
    required,
    temporary,
)
from compiler_core.lower.storage import ArrayPlace, spilled
from compiler_core.lower.types import scalar_type, size_of
from compiler_core.sema import operators
from compiler_core.sema.typed import Const, IntrinsicCall, scalar
from compiler_core.sema.types import Type, character


def _both(ctx: Context, call: IntrinsicCall) -> tuple[Elements, Elements]:
    first, second = (ctx.elements(required(call, position)) for position in (0, 1))
    return first, second


def _searched(
    ctx: Context,
    call: IntrinsicCall,
    array: Elements,
    mask: Elements | None,
    back: Value,
    sought: Elements | None,
) -> list[Value]:
    """The subscripts, from 1, of the element that is found. They are 0 if there is none."""
    b, source = ctx.b, required(call, 0).type
    found = [spilled(b, b.index(0), call.name) for _ in array.extents]
    kept = None if sought else cell(ctx, required(call, 0), "best")

    def holds(symbol: str, left: Value, right: Value, right_type: Type = source) -> Value:
        operands = (Computed(t, 0, v) for t, v in ((source, left), (right_type, right)))
        return ctx.value(operators.binary(ctx.typer, symbol, *operands))

    with looping.positions(ctx, array.extents) as position, looping.only_if(ctx, mask, position):
        element, is_first = array.at(position), b.compare("==", b.load(found[0]), 0)
        if sought:
            equal = ".eqv." if source.category == "logical" else "=="
            matches = holds(equal, element, sought.at(()), required(call, 1).type)
            wins = b.binary("arith.andi", matches, b.binary("arith.ori", is_first, back))
        else:
            assert kept is not None
            held, order = scalars.load(ctx, kept), ">" if call.name == "maxloc" else "<"
            beats = b.select(back, holds(f"{order}=", element, held), holds(order, element, held))
            # Any number beats a NaN.
            replaces_nan = b.binary("arith.andi", holds("/=", held, held), holds("==", element, element))
            wins = b.select(is_first, is_first, b.binary("arith.ori", beats, replaces_nan))
        with b.if_(wins):
            if kept:
                scalars.store(ctx, element, kept)
            for offset, address in zip(position, found, strict=True):
                b.store(b.arithmetic("+", offset, 1), address)
    return [b.convert(b.load(address), scalar_type(ctx, call.type)) for address in found]


def _location(ctx: Context, call: IntrinsicCall) -> Elements:
    array, mask = ctx.elements(required(call, 0)), operand(ctx, call, "mask")
    given, sought = operand(ctx, call, "back"), operand(ctx, call, "value")
    back, dim = (
        given.at(()) if given else ctx.b.number(0, ir.I1),
        dimension(ctx, call, len(array.extents)),
    )
    if dim is None:
        return arrays.vector(ctx, _searched(ctx, call, array, mask, back, sought))

    def at(others: Position) -> Value:
        line, its_mask = (
            along(array, dim, others),
            mask and along(mask, dim, others),
        )
        return _searched(ctx, call, line, its_mask, back, sought)[0]

    return Elements(array.extents[:dim] + array.extents[dim + 1 :], at)


def _offset(ctx: Context, position: Position, extents: Sequence[Value]) -> Value:
    offset = ctx.b.index(0)
    for at, extent in zip(position[::-1], extents[::-1], strict=True):
        offset = ctx.b.arithmetic(
            "+", at, ctx.b.arithmetic("*", extent, offset) if offset.constant != 0 else offset
        )
    return offset


def _at_offset(ctx: Context, array: Elements, offset: Value) -> Value:
    position = []
    for extent in array.extents[:-1]:
        position.append(ctx.b.binary("arith.remsi", offset, extent))
        offset = ctx.b.arithmetic("/", offset, extent)
    return array.at([*position, offset])


def _reshape(ctx: Context, call: IntrinsicCall) -> Elements:
    b, (source, shape), pad = ctx.b, _both(ctx, call), operand(ctx, call, "pad")
    order, ranks = argument(call, "order"), range(call.rank)
    if isinstance(order, Const) and sorted(map(str, order.values)) != sorted(str(n + 1) for n in ranks):
        ctx.refuse("the `order` of `reshape` has to be a permutation")
    extents, size = tuple(b.index(shape.at([b.index(n)])) for n in ranks), arrays.size(ctx, source.extents)
    given = None if isinstance(order, Const) else operand(ctx, call, "order")
    fastest = [b.index(given.at([b.index(n)]) if given else n + 1) for n in ranks]
    fastest = [b.index(int(str(number))) for number in order.values] if isinstance(order, Const) else fastest

    def permuted(values: Sequence[Value]) -> list[Value]:
        return [arrays.vector(ctx, values).at([b.arithmetic("-", number, 1)]) for number in fastest]

    def at(position: Position) -> Value:
        offset = _offset(ctx, permuted(position), permuted(extents))
        if pad is None:
            return _at_offset(ctx, source, offset)

        def padding() -> Value:
            return _at_offset(
                ctx,
                pad,
                b.binary("arith.remsi", b.arithmetic("-", offset, size), arrays.size(ctx, pad.extents)),
            )

        return either(
            ctx,
            b.compare("<", offset, size),
            lambda: _at_offset(ctx, source, offset),
            padding,
            required(call, 0),
        )

    return Elements(extents, at)


def _shifted(ctx: Context, call: IntrinsicCall) -> Elements:
    b, (array, shift), boundary = ctx.b, _both(ctx, call), operand(ctx, call, "boundary")
    dim, type_ = dimension(ctx, call, call.rank) or 0, scalar_type(ctx, call.type)
    extent = array.extents[dim]
    if call.name == "eoshift" and not boundary and isinstance(type_, ir.RecordType):
        ctx.refuse(f"`eoshift` of {call.type} needs `boundary`")
    if call.name == "eoshift" and not boundary:
        blank = scalar(character(0), "") if isinstance(type_, ir.Char) else scalar(call.type, 0)
        boundary = ctx.elements(blank)

    def at(position: Position) -> Value:
        others = [*position[:dim], *position[dim + 1 :]]
        line, moved = (
            along(array, dim, others),
            b.arithmetic("+", position[dim], b.index(shift.at(others))),
        )
        if boundary is None:
            wraps = b.arithmetic("*", b.binary("arith.floordivsi", moved, extent), extent)
            return line.at([b.arithmetic("-", moved, wraps)])
        inside = b.binary("arith.andi", b.compare(">=", moved, 0), b.compare("<", moved, extent))
        return either(
            ctx,
            inside,
            lambda: line.at([moved]),
            lambda: boundary.at(others),
            required(call, 0),
        )

    return Elements(array.extents, at)


def _pack(ctx: Context, call: IntrinsicCall) -> Elements:
    (array, mask), vector, b = _both(ctx, call), operand(ctx, call, "vector"), ctx.b
    size = vector.extents[0] if vector else arrays.size(ctx, array.extents)
    place = temporary(ctx, required(call, 0), [size], "packed")
    if vector:
        arrays.copy(ctx, vector, designators.place_addresses(ctx, place))
    count = spilled(b, b.index(0), "count")
    append = arrays.appender(ctx, place, count)
    with looping.positions(ctx, array.extents) as position, looping.only_if(ctx, mask, position):
        append(array.at(position))
    return Elements((size if vector else b.load(count),), arrays.place_elements(ctx, place).at)


def _unpack(ctx: Context, call: IntrinsicCall) -> Elements:
    (vector, mask), b = _both(ctx, call), ctx.b
    place = temporary(ctx, required(call, 0), mask.extents, "unpacked")
    addresses, count = designators.place_addresses(ctx, place), spilled(b, b.index(0), "count")
    arrays.copy(ctx, ctx.elements(required(call, 2)), addresses)
    with looping.positions(ctx, mask.extents) as position, looping.only_if(ctx, mask, position):
        scalars.store(ctx, vector.at([b.load(count)]), addresses.at(position))
        b.store(b.arithmetic("+", b.load(count), 1), count)
    return arrays.place_elements(ctx, place)


def _bytes_of(ctx: Context, place: ArrayPlace) -> strings.Text:
    """Of a temporary, which has no gaps."""
    b, count = ctx.b, arrays.size(ctx, place.extents)
    if place.is_contiguous:
        return strings.Text(place.base, b.arithmetic("*", count, size_of(ctx, place.element_type)))
    return strings.Text(b.box_addr(place.base), b.arithmetic("*", count, b.element_bytes(place.base)))


def _transfer(ctx: Context, call: IntrinsicCall) -> Elements:
    b, given, mold = ctx.b, required(call, 0), required(call, 1)
    if given.type.category == "character" and not given.rank:
        source = strings.text(ctx, given)
    else:
        values = ctx.elements(given)
        place = temporary(ctx, given, values.extents or [b.index(1)], "source")
        arrays.copy(ctx, values, designators.place_addresses(ctx, place))
        source = _bytes_of(ctx, place)
    is_text, size = mold.type.category == "character", operand(ctx, call, "size")
    width = strings.length(ctx, mold) if is_text else b.index(size_of(ctx, scalar_type(ctx, mold.type)))
    width = b.binary("arith.maxsi", width, 1)
    rounded_up = b.arithmetic("+", source.length, b.arithmetic("-", width, 1))
    fitting = b.arithmetic("/", rounded_up, width) if call.rank else b.index(1)
    count = b.binary("arith.maxsi", b.index(size.at(())), 0) if size else fitting
    result = temporary(ctx, mold, [count], "transferred")
    strings.assign(ctx, _bytes_of(ctx, result), source)
    elements = arrays.place_elements(ctx, result)
    return elements if call.rank else Elements((), lambda _: elements.at([b.index(0)]))


RULES: dict[str, Callable[[Context, IntrinsicCall], Elements]] = {
    **dict.fromkeys(("maxloc", "minloc", "findloc"), _location),
    **dict.fromkeys(("cshift", "eoshift"), _shifted),
    "reshape": _reshape,
    "pack": _pack,
    "unpack": _unpack,
    "transfer": _transfer,
}
