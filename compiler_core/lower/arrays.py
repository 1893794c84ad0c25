"""Array expressions, as a rule that computes any one element. Scalar operands are computed once, first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import array_intrinsics, calls, designators, expressions
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.storage import ArrayPlace, contiguous_array, spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr
from compiler_core.spec.intrinsics import FUNCTIONS, Rank


def is_elemental(expr: Expr) -> bool:
    if isinstance(expr, typed.IntrinsicCall):
        return FUNCTIONS[expr.name].rank is Rank.ELEMENTAL
    if isinstance(expr, typed.Call):
        return expr.signature is not None and "elemental" in expr.signature.prefixes
    return isinstance(expr, typed.Unary | typed.Binary | typed.ComplexPart)


def _loaded(ctx: Context, addresses: Elements) -> Elements:
    return replace(addresses, at=lambda position: expressions.load(ctx, addresses.at(position)))


def place_elements(ctx: Context, place: ArrayPlace) -> Elements:
    return _loaded(ctx, designators.place_addresses(ctx, place))


def elements(ctx: Context, expr: Expr) -> Elements:
    """A scalar gives the same value for every position, and has no extents."""
    if not expr.rank:
        once = expressions.value(ctx, expr)
        return Elements((), lambda _: once)
    if is_elemental(expr):
        return _elemental(ctx, expr)
    match expr:
        case typed.Var() | typed.Index() | typed.Field() | typed.Const():
            return _loaded(ctx, designators.addresses(ctx, expr))
        case typed.IntrinsicCall():
            return array_intrinsics.elements(ctx, expr)
        case typed.ArrayConstructor():
            return place_elements(ctx, _constructed(ctx, expr))
        case typed.Call():
            result = calls.function(ctx, expr)
            assert isinstance(result.type, ir.Array)
            extents = [ctx.b.index(extent or 0) for extent in result.type.extents]
            return place_elements(ctx, contiguous_array(ctx.b, spilled(ctx.b, result, "result"), extents))
    ctx.refuse("this kind of array expression is not supported")


def common_extents(*operands: Elements) -> tuple[Value, ...]:
    """Conformable arrays have the same extents, so each is taken from one that knows it as a constant."""
    columns = zip(*(each.extents for each in operands if each.extents), strict=False)
    return tuple(
        next((each for each in column if each.constant is not None), column[0]) for column in columns
    )


def _elemental(ctx: Context, expr: Expr) -> Elements:
    for operand in typed.operands(expr):
        if operand.rank not in (0, expr.rank):
            ctx.refuse("the arguments of an elemental procedure differ in rank")
        if (
            isinstance(expr, typed.Call)
            and (entity := typed.named_entity(operand))
            and "optional" in entity.attributes
        ):
            ctx.refuse(
                f"passing the optional `{entity.name}` to an elemental function of arrays is not supported"
            )
    operands = {id(each): elements(ctx, each) for each in typed.operands(expr)}

    def at(position: Position) -> Value:
        def element(operand: Expr) -> Expr:
            return expressions.Computed(operand.type, 0, operands[id(operand)].at(position))

        return expressions.value(ctx, expressions.with_operands(expr, element))

    return Elements(common_extents(*operands.values()), at)


def _constructed(ctx: Context, expr: typed.ArrayConstructor) -> ArrayPlace:
    b = ctx.b
    parts = [elements(ctx, item) for item in expr.items if isinstance(item, Expr)]
    sizes = [size(ctx, part.extents).constant for part in parts]
    if len(parts) < len(expr.items) or None in sizes or any(len(part.extents) > 1 for part in parts):
        ctx.refuse("an array constructor needs scalars, or vectors of constant size")
    total = sum(int(each or 0) for each in sizes)
    place = contiguous_array(
        b, b.alloca(ir.Array((total,), scalar_type(ctx, expr.type)), "items"), [b.index(total)]
    )
    first = 1
    for part, count in zip(parts, sizes, strict=True):
        with positions(ctx, part.extents) as position:
            subscript = b.arithmetic("+", position[0], first) if position else b.index(first)
            expressions.store(ctx, part.at(position), b.array_coor(place.base, place.shape, [subscript]))
        first += int(count or 0)
    return place


def size(ctx: Context, extents: Sequence[Value]) -> Value:
    total = ctx.b.index(1)
    for extent in extents:
        total = ctx.b.arithmetic("*", extent, total)
    return total


@contextmanager
def positions(ctx: Context, extents: Sequence[Value]) -> Iterator[Position]:
    """Loops over every position, in array element order."""
    lasts = [ctx.b.arithmetic("-", extent, 1) for extent in extents]
    with ExitStack() as stack:
        loops = [stack.enter_context(ctx.b.do_loop(0, last, hint="at")) for last in reversed(lasts)]
        yield [loop.arguments[0] for loop in reversed(loops)]


def copy(ctx: Context, source: Elements, addresses: Elements, mask: Elements | None = None) -> None:
    with positions(ctx, common_extents(addresses, source)) as position, only_if(ctx, mask, position):
        expressions.store(ctx, source.at(position), addresses.at(position))


@contextmanager
def only_if(ctx: Context, mask: Elements | None, position: Position) -> Iterator[None]:
    with ExitStack() as stack:
        if mask:
            stack.enter_context(ctx.b.if_(mask.at(position)))
        yield


def temporary(ctx: Context, element: ir.Type, extents: Sequence[Value], cleanup: ExitStack) -> ArrayPlace:
    b = ctx.b
    if all(extent.constant is not None for extent in extents):
        type_ = ir.Array(tuple(int(extent.constant or 0) for extent in extents), element)
        return contiguous_array(b, b.alloca(type_, "temporary"), extents)
    address = b.allocmem(ir.Array((None,) * len(extents), element), "temporary", extents)
    cleanup.callback(b.freemem, address)
    return contiguous_array(b, address, extents)


def evaluated(
    ctx: Context, source: Elements, element: ir.Type, cleanup: ExitStack, mask: Elements | None = None
) -> ArrayPlace:
    place = temporary(ctx, element, source.extents, cleanup)
    copy(ctx, source, designators.place_addresses(ctx, place), mask)
    return place
