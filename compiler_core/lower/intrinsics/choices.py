"""Calls of intrinsics whose form only the run knows: `dim` is a variable, or an argument may be absent.

The rules need a constant `dim`, and arguments that are there or not. So the call is lowered once for each
possibility, and the run chooses among them.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import hoisting
from compiler_core.lower.intrinsics.rules import argument, by_number, either, keywords_of, presence, required
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Const, Expr, IntrinsicCall, Unary, scalar
from compiler_core.sema.types import INTEGER
from compiler_core.spec.intrinsics import FUNCTIONS, INQUIRIES

ArrayRule = Callable[[Context, IntrinsicCall], Elements]


def _with_argument(call: IntrinsicCall, position: int, given: Expr | None) -> IntrinsicCall:
    return replace(call, arguments=(*call.arguments[:position], given, *call.arguments[position + 1 :]))


def for_any_dim(ctx: Context, call: IntrinsicCall, rule: ArrayRule) -> Elements:
    b, given = ctx.b, argument(call, "dim")
    if given is None or isinstance(given, Const) or call.name in INQUIRIES:
        return rule(ctx, call)
    is_present = presence(ctx, given)
    if is_present and call.name not in ("cshift", "eoshift"):
        ctx.refuse(f"the `dim` of `{call.name}` cannot be an optional argument")
    dim = (
        either(ctx, is_present, lambda: ctx.index(given), lambda: b.index(1), ir.INDEX)
        if is_present
        else ctx.index(given)
    )
    position, rank = keywords_of(call).index("dim"), max(required(call, 0).rank, call.rank)
    call = _with_argument(call, position, None)
    call = replace(call, arguments=tuple(actual and hoisting.calls(ctx, actual) for actual in call.arguments))
    results = {n: rule(ctx, _with_argument(call, position, scalar(INTEGER, n))) for n in range(1, rank + 1)}

    def at(position: Position, first: int = 1) -> Value:
        chosen, rest = partial(results[first].at, position), partial(at, position, first + 1)
        return (
            chosen()
            if first == rank
            else either(ctx, b.compare("==", dim, first), chosen, rest, _result(ctx, call))
        )

    extents = (
        by_number(ctx, dim, {n: result.extents[axis] for n, result in results.items()})
        for axis in range(call.rank)
    )
    return Elements(tuple(extents), at)


def _result(ctx: Context, call: IntrinsicCall) -> ir.Type | Expr:
    return required(call, 0) if call.type.category == "character" else scalar_type(ctx, call.type)


def for_any_presence(
    ctx: Context, call: IntrinsicCall, rule: Callable[[Context, IntrinsicCall], Value]
) -> Value:
    """For a scalar result."""
    first_optional = FUNCTIONS[call.name].required if call.name in FUNCTIONS else len(call.arguments)
    for position, given in list(enumerate(call.arguments))[first_optional:]:
        if given and (is_present := presence(ctx, given)):
            if call.type.category == "character" or call.name in INQUIRIES:
                ctx.refuse(f"passing an optional argument on to `{call.name}` is not supported")
            there, absent = (
                partial(for_any_presence, ctx, _with_argument(call, position, value), rule)
                for value in (Unary(given.type, given.rank, "()", given), None)
            )
            return either(ctx, is_present, there, absent, _result(ctx, call))
    return rule(ctx, call)
