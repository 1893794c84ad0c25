"""Array expressions, as a rule that computes any one element. Scalar operands are computed once, first."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import calls, constructors, designators, strings
from compiler_core.lower.expr import hoisting as once
from compiler_core.lower.intrinsics import transformational as array_intrinsics
from compiler_core.lower.storage import ArrayPlace, contiguous_array, described_array, spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr
from compiler_core.spec.intrinsics import FUNCTIONS, Rank

_LARGEST_ON_STACK = 4096
"""Elements of a temporary whose size is constant."""


@dataclass(frozen=True, slots=True)
class Held(Expr):
    """An array value that is already in memory."""

    place: ArrayPlace


def is_pure(call: typed.Call) -> bool:
    prefixes = call.signature.prefixes if call.signature else frozenset()
    return bool(prefixes & {"pure", "elemental"}) and "impure" not in prefixes


def has_effects(expr: Expr) -> bool:
    """Whether evaluating it twice may differ from evaluating it once."""
    return any(isinstance(part, typed.Call) and not is_pure(part) for part in typed.walk(expr))


def is_elemental(expr: Expr) -> bool:
    if isinstance(expr, typed.IntrinsicCall):
        return expr.name in FUNCTIONS and FUNCTIONS[expr.name].rank is Rank.ELEMENTAL
    if isinstance(expr, typed.Call):
        return expr.signature is not None and "elemental" in expr.signature.prefixes
    return isinstance(expr, typed.Unary | typed.Binary | typed.ComplexPart)


def loaded(ctx: Context, addresses: Elements) -> Elements:
    return replace(addresses, at=lambda position: expressions.load(ctx, addresses.at(position)))


def place_elements(ctx: Context, place: ArrayPlace) -> Elements:
    return loaded(ctx, designators.place_addresses(ctx, place))


def elements(ctx: Context, expr: Expr) -> Elements:
    """A scalar gives the same value for every position, and has no extents."""
    if not expr.rank:
        only = expressions.value(ctx, expr)
        return Elements((), lambda _: only)
    if is_elemental(expr):
        return _elemental(ctx, expr)
    match expr:
        case Held():
            return place_elements(ctx, expr.place)
        case typed.Var() | typed.Index() | typed.Field() | typed.Substring() | typed.Const():
            return loaded(ctx, designators.addresses(ctx, expr))
        case typed.IntrinsicCall():
            return array_intrinsics.elements(ctx, expr)
        case typed.ArrayConstructor():
            return place_elements(ctx, constructors.array(ctx, expr))
        case typed.Call():
            return place_elements(ctx, calls.array_result(ctx, expr))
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
    if isinstance(expr, typed.Call):
        calls.require_present(ctx, expr)
    elif isinstance(expr, typed.IntrinsicCall):
        array_intrinsics.require_present(ctx, expr)
    operands = {id(each): elements(ctx, each) for each in typed.operands(expr)}

    def at(position: Position) -> Value:
        def element(operand: Expr) -> Expr:
            return expressions.Computed(operand.type, 0, operands[id(operand)].at(position))

        return expressions.value(ctx, expressions.with_operands(expr, element))

    return Elements(common_extents(*operands.values()), at)


def on_stack(
    ctx: Context, element: ir.Type, extents: Sequence[Value], hint: str, length: Value | None = None
) -> ArrayPlace:
    """`length` is that of strings whose type does not give it."""
    if length and element == ir.Char(None):
        b, array = ctx.b, ir.Array((None,) * len(extents), element)
        first = b.convert(strings.room(ctx, size(ctx, [length, *extents]), hint).address, ir.Ref(array))
        box = b.embox(first, ir.Box(array), b.shape(extents), length=length)
        return described_array(b, box, [b.index(1)] * len(extents), False, hint)
    if not ir.has_static_size(element):
        ctx.refuse("a temporary array of strings whose length is not constant is not supported")
    known = tuple(int(each.constant) for each in extents if each.constant is not None)
    if len(known) == len(extents):
        return contiguous_array(ctx.b, ctx.b.alloca(ir.Array(known, element), hint), extents)
    return contiguous_array(
        ctx.b, ctx.b.alloca(ir.Array((None,) * len(extents), element), hint, extents), extents
    )


def snapshot(ctx: Context, expr: Expr, hint: str = "value") -> ArrayPlace:
    """A copy on the stack."""
    element, length = scalar_type(ctx, expr.type), None
    if element == ir.Char(None) and not (isinstance(expr, typed.Call) and has_effects(expr)):
        expr = once.called(ctx, expr)
        length = strings.length(ctx, expr)
    values = elements(ctx, expr)
    place = on_stack(ctx, element, values.extents, hint, length)
    copy(ctx, values, designators.place_addresses(ctx, place))
    return place


def appender(ctx: Context, place: ArrayPlace, count: Value | None = None) -> Callable[[Value], None]:
    """Fills a vector in order. `count` is the address of the number of elements that it has so far."""
    b, addresses = ctx.b, designators.place_addresses(ctx, place)
    filled = count or spilled(b, b.index(0), "count")

    def append(value: Value) -> None:
        offset = b.load(filled)
        expressions.store(ctx, value, addresses.at([offset]))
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
