"""What the rules for intrinsic functions share: the row of a table, and ways to read a call's arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import arrays, designators, hoisting, looping, scalars, strings
from compiler_core.lower.expr.trees import Addressed, Computed, is_designator
from compiler_core.lower.storage import ArrayPlace, element_address
from compiler_core.lower.types import scalar_type
from compiler_core.records import NamedTuple
from compiler_core.sema.typed import Expr, IntrinsicCall, Var, integer_value, named_entity
from compiler_core.spec.intrinsics import FUNCTIONS

_DEFAULTS = {"mask": True, "back": False}


class Rule(NamedTuple):
    categories: str
    """Those that all arguments may share or, with commas, that of each that is given."""
    emit: Callable[..., Value]
    """Takes the context and the arguments' values. The caller converts the result to its kind."""


def keywords_of(call: IntrinsicCall) -> list[str]:
    """Those of `call.arguments`."""
    return (
        [name for name in FUNCTIONS[call.name].keywords if name != "kind"] if call.name in FUNCTIONS else []
    )


def argument(call: IntrinsicCall, keyword: str) -> Expr | None:
    keywords = keywords_of(call)
    return call.arguments[keywords.index(keyword)] if keyword in keywords[1:] else None


def presence(ctx: Context, given: Expr) -> Value | None:
    """Whether an argument is there, if it is an optional dummy."""
    if isinstance(given, Var) and "optional" in given.variable.attributes:
        return ctx.presence_of(given.variable)
    return None


def operand(ctx: Context, call: IntrinsicCall, keyword: str) -> Elements | None:
    """An argument's values. A `mask` or `back` that the run finds to be absent has its default."""
    given = argument(call, keyword)
    is_present = (
        given and keyword in keywords_of(call)[FUNCTIONS[call.name].required :] and presence(ctx, given)
    )
    if not (given and is_present):
        return ctx.elements(given) if given else None
    if keyword not in _DEFAULTS:
        ctx.refuse(f"passing an optional argument on as the `{keyword}` of `{call.name}` is not supported")
    values, default = ctx.elements(given) if given.rank else None, ctx.b.number(_DEFAULTS[keyword], ir.I1)

    def at(position: Position) -> Value:
        return either(
            ctx,
            is_present,
            lambda: values.at(position) if values else ctx.value(given),
            lambda: default,
            ir.I1,
        )

    return Elements(values.extents if values else (), at)


def required(call: IntrinsicCall, position: int) -> Expr:
    given = call.arguments[position]
    assert given is not None
    return given


def dimension(ctx: Context, call: IntrinsicCall, rank: int) -> int | None:
    """The `dim` argument, counted from 0."""
    if (dim := argument(call, "dim")) is None:
        return None
    number = integer_value(dim)
    if number is None or not 1 <= number <= rank:
        ctx.refuse(f"the `dim` of `{call.name}` has to be from 1 to {rank}")
    return number - 1


def along(array: Elements, dim: int, others: Position) -> Elements:
    extents = array.extents[dim : dim + 1]
    return Elements(extents, lambda at: array.at([*others[:dim], *at, *others[dim:]]))


def require_present(ctx: Context, call: IntrinsicCall) -> None:
    """Refuses an optional argument that only the run could tell from an absent one."""
    optional = call.arguments[FUNCTIONS[call.name].required :] if call.name in FUNCTIONS else ()
    if any((entity := named_entity(given)) and "optional" in entity.attributes for given in optional):
        ctx.refuse(f"passing an optional argument on to `{call.name}` is not supported")


def temporary(ctx: Context, like: Expr, extents: Sequence[Value], hint: str) -> ArrayPlace:
    """An array on the stack, with the type and the length of `like`."""
    element = scalar_type(ctx, like.type)
    length = strings.length(ctx, like) if element == ir.Char(None) else None
    return arrays.on_stack(ctx, element, extents, hint, length)


def cell(ctx: Context, like: ir.Type | Expr, hint: str) -> Value:
    """The address of a scalar on the stack, of this type or like one element of this expression."""
    if not isinstance(like, Expr):
        return ctx.b.alloca(like, hint)
    return element_address(ctx.b, temporary(ctx, like, [ctx.b.index(1)], hint), [ctx.b.index(1)])


def either(
    ctx: Context,
    test: Value,
    chosen: Callable[[], Value],
    otherwise: Callable[[], Value],
    like: ir.Type | Expr,
) -> Value:
    """Computes only the one of two values that the test asks for."""
    result = cell(ctx, like, "element")
    with ctx.b.if_(test) as choice:
        scalars.store(ctx, chosen(), result)
    with ctx.b.else_(choice):
        scalars.store(ctx, otherwise(), result)
    return scalars.load(ctx, result)


def by_number(ctx: Context, number: Value, values: Mapping[int, Value]) -> Value:
    """The first also serves for any number that is not listed."""
    (_, chosen), *others = values.items()
    for key, value in others:
        chosen = ctx.b.select(ctx.b.compare("==", number, key), value, chosen)
    return chosen


def for_each_element(ctx: Context, arguments: Sequence[Expr], act: Callable[..., None]) -> None:
    """For an elemental subroutine. `act` takes scalars, which are variables if the arguments are."""
    given = [hoisting.calls(ctx, actual) for actual in arguments]
    if len({actual.rank for actual in given} - {0}) > 1:
        ctx.refuse("the arguments of an elemental procedure differ in rank")
    parts = [
        designators.scalar_or_array_addresses(ctx, actual) if is_designator(actual) else ctx.elements(actual)
        for actual in given
    ]
    with looping.positions(ctx, arrays.common_extents(*parts)) as position:
        pairs = zip(given, parts, strict=True)
        act(
            *(
                (Addressed if is_designator(a) else Computed)(a.type, 0, part.at(position))
                for a, part in pairs
            )
        )


def widest_type(*numbers: Value) -> ir.Type:
    """Of integers, or of reals."""
    types = (number.type for number in numbers)
    return max(types, key=lambda type_: type_.bits if isinstance(type_, ir.Integer | ir.Float) else 0)
