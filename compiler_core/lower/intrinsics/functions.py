"""Finds the rule for an intrinsic function, and converts a numeric result to the call's kind."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import hoisting
from compiler_core.lower.expr.trees import has_effects
from compiler_core.lower.intrinsics import (
    association,
    characters,
    choices,
    elemental,
    host_functions,
    inquiries,
    kinds,
    rearranging,
    transformational,
)
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import IntrinsicCall


def _array_rule(name: str) -> Callable[[Context, IntrinsicCall], Elements] | None:
    return transformational.RULES.get(name) or rearranging.RULES.get(name)


def array_value(ctx: Context, call: IntrinsicCall) -> Elements:
    if call.name == "transfer" and any(given and given.type.polymorphic for given in call.arguments):
        ctx.refuse("`transfer` of a polymorphic value is not supported")
    if has_effects(call):  # A rule may ask for an element many times.
        call = replace(
            call, arguments=tuple(given and hoisting.calls(ctx, given) for given in call.arguments)
        )
    rule = _array_rule(call.name) or ctx.refuse(f"the intrinsic `{call.name}` is not supported")
    return choices.for_any_dim(ctx, call, rule)


_SCALAR_RULES: dict[str, Callable[[Context, IntrinsicCall], Value]] = {
    **dict.fromkeys(characters.NAMES, characters.function),
    **dict.fromkeys(association.NAMES, association.function),
    **dict.fromkeys(host_functions.NAMES, host_functions.function),
    **inquiries.RULES,
    **kinds.RULES,
    "merge": elemental.merge,
}


def scalar_value(ctx: Context, expr: IntrinsicCall) -> Value:
    if _array_rule(expr.name):
        return array_value(ctx, expr).at(())
    return choices.for_any_presence(ctx, expr, _scalar_rule)


def _scalar_rule(ctx: Context, expr: IntrinsicCall) -> Value:
    result = _SCALAR_RULES.get(expr.name, elemental.function)(ctx, expr)
    return ctx.b.convert(result, scalar_type(ctx, expr.type)) if expr.type.is_numeric else result
