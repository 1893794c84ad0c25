"""Calls of services, and the memory that they are shown."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, hoisting, looping, strings
from compiler_core.lower.expr.trees import Addressed, Computed, is_designator
from compiler_core.lower.storage import ArrayPlace, has_gaps
from compiler_core.lower.types import scalar_type, size_of
from compiler_core.records import NamedTuple
from compiler_core.sema.typed import Expr, Invalid, scalar
from compiler_core.sema.types import character
from compiler_core.spec.services import PREFIX

_ADDRESS = ir.Ref(ir.I8)


class Span(NamedTuple):
    """Elements with no gaps between them."""

    address: Value
    element_bytes: Value
    elements: Value


def call(ctx: Context, name: str, *operands: Span | Value | int, hint: str = "") -> Value:
    b, words = ctx.b, []
    for operand in operands:
        if isinstance(operand, Span):
            size = arrays.size(ctx, [operand.elements, operand.element_bytes])
            words += [b.convert(operand.address, _ADDRESS), b.convert(size, ir.I64)]
        elif isinstance(operand, int):
            words.append(b.number(operand, ir.I64))
        elif operand.type == ir.I1:
            words.append(b.select(operand, b.number(1, ir.I64), b.zero(ir.I64)))
        else:
            words.append(b.convert(operand, ir.I64))
    result = b.call(PREFIX + name, words, ir.I64).result
    result.hint = hint or name
    return result


def checked(
    ctx: Context, expr: Expr, what: str, categories: str, rank: int | None = 0, changes: bool = False
) -> Expr:
    """Refuses it unless it has one of the categories and the rank, and is a variable if it `changes`."""
    if isinstance(expr, Invalid):
        ctx.refuse(expr.type.reason)
    if expr.type.category not in categories.split() or rank not in (None, expr.rank):
        shape = "" if rank is None else f"a {'vector' if rank else 'scalar'} of type "
        ctx.refuse(f"{what} must be {shape}{' or '.join(categories.split())}")
    if changes and not is_designator(expr):
        ctx.refuse(f"{what} must be a variable")
    return expr


def absent(ctx: Context) -> Span:
    return Span(ctx.b.zero(_ADDRESS), ctx.b.index(0), ctx.b.index(1))


def literal(ctx: Context, text: str) -> Span:
    return _at(ctx, ctx.value(scalar(character(len(text)), text)))


def _at(ctx: Context, address: Value) -> Span:
    if strings.is_string(address):
        return Span(*strings.parts(ctx, address), ctx.b.index(1))
    return Span(address, ctx.b.index(size_of(ctx, ir.pointee(address.type))), ctx.b.index(1))


def scalar_span(ctx: Context, expr: Expr) -> Span:
    return _at(ctx, designators.address(ctx, expr))


def _all_of(ctx: Context, place: ArrayPlace) -> Span:
    b, count = ctx.b, arrays.size(ctx, place.extents)
    if place.is_contiguous:
        return Span(place.base, b.index(size_of(ctx, place.element_type)), count)
    return Span(b.box_addr(place.base), b.element_bytes(place.base), count)


def span(ctx: Context, expr: Expr, cleanup: ExitStack, changes: bool = False) -> Span:
    """All of a scalar or an array, which is a copy if it may have gaps."""
    if not expr.rank:
        return scalar_span(ctx, expr)
    if (place := designators.section(ctx, expr)) and place.is_contiguous:
        return _all_of(ctx, place)
    element = scalar_type(ctx, expr.type)
    expr = expr if place else hoisting.calls(ctx, expr)
    length = None
    if element == ir.Char(None):
        length = ctx.b.element_bytes(place.base) if place else strings.length(ctx, expr)
    if not changes:
        values = arrays.place_elements(ctx, place) if place else ctx.elements(expr)
        return _all_of(ctx, arrays.evaluated(ctx, values, element, cleanup, length=length))
    addresses = designators.place_addresses(ctx, place) if place else designators.addresses(ctx, expr)
    copy = arrays.evaluated(ctx, arrays.loaded(ctx, addresses), element, cleanup, length=length)
    cleanup.callback(arrays.copy, ctx, arrays.place_elements(ctx, copy), addresses)
    return _all_of(ctx, copy)


def each_span(ctx: Context, expr: Expr, visit: Callable[[Span], object]) -> None:
    """Visits a scalar or an array in order, in one piece where it can, as every call is slow."""
    b, is_variable = ctx.b, is_designator(expr)
    place = designators.section(ctx, expr) if expr.rank else None
    with ExitStack() as stack:
        if place and place.is_contiguous:
            visit(_all_of(ctx, place))
            return
        # A device has little room for a temporary, and strings may differ in length.
        if not expr.rank or (ctx.side == "host" and not is_variable and expr.type.category != "character"):
            visit(span(ctx, expr, stack))
            return
        if place:
            with b.if_(b.binary("arith.xori", has_gaps(b, place, b.element_bytes(place.base)), 1)) as choice:
                visit(_all_of(ctx, place))
            stack.enter_context(b.else_(choice))
        each_element(ctx, expr, lambda element: visit(scalar_span(ctx, element)), place)


def each_element(
    ctx: Context, expr: Expr, visit: Callable[[Expr], object], place: ArrayPlace | None = None
) -> None:
    """Visits a scalar, or each element of an array in order. The elements of a variable are variables."""
    if place:
        found = designators.place_addresses(ctx, place)
    elif is_designator(expr):
        found = designators.scalar_or_array_addresses(ctx, expr)
    else:
        values = ctx.elements(expr)
        with looping.positions(ctx, values.extents) as position:
            visit(Computed(expr.type, 0, values.at(position)))
        return
    with looping.positions(ctx, found.extents) as position:
        visit(Addressed(expr.type, 0, found.at(position)))
