"""The intrinsics that choose a kind, or ask whether a value fits one, for arguments that are not constant."""

from __future__ import annotations

import math
from collections.abc import Callable

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import strings
from compiler_core.lower.intrinsics.real_functions import is_finite
from compiler_core.lower.intrinsics.rules import required
from compiler_core.lower.io.services import checked
from compiler_core.lower.types import scalar_type
from compiler_core.sema.fold_intrinsics import CHARACTER_KINDS, integer_range
from compiler_core.sema.typed import IntrinsicCall, scalar
from compiler_core.sema.types import KINDS, REAL_MODELS, character


def _numbers(ctx: Context, call: IntrinsicCall, *defaults: int) -> list[Value]:
    return [
        ctx.index(checked(ctx, given, f"an argument of `{call.name}`", "integer"))
        if given
        else ctx.b.index(usual)
        for given, usual in zip(call.arguments, defaults, strict=True)
    ]


def _first(ctx: Context, tests: list[tuple[Value, int]], otherwise: int = -1) -> Value:
    """The number of the first test that holds."""
    chosen = ctx.b.index(otherwise)
    for test, number in reversed(tests):
        chosen = ctx.b.select(test, ctx.b.index(number), chosen)
    return chosen


def _integer_kind(ctx: Context, call: IntrinsicCall) -> Value:
    (range_,) = _numbers(ctx, call, 0)
    return _first(
        ctx, [(ctx.b.compare("<=", range_, integer_range(kind)), kind) for kind in KINDS["integer"]]
    )


def _logical_kind(ctx: Context, call: IntrinsicCall) -> Value:
    (bits,) = _numbers(ctx, call, 0)
    return _first(ctx, [(ctx.b.compare("<=", bits, 8 * kind), kind) for kind in KINDS["logical"]])


def _real_kind(ctx: Context, call: IntrinsicCall) -> Value:
    b, (precision, range_, radix) = ctx.b, _numbers(ctx, call, 0, 0, 2)
    tests = [(b.compare("/=", radix, 2), -5)]
    for kind, model in REAL_MODELS.items():
        is_precise, is_wide = (
            b.compare("<=", precision, model.precision),
            b.compare("<=", range_, model.range),
        )
        tests.append((b.binary("arith.andi", is_precise, is_wide), kind))
    return _first(ctx, [*tests, (is_wide, -1), (is_precise, -2)], -3)


def _character_kind(ctx: Context, call: IntrinsicCall) -> Value:
    given, tests = strings.text(ctx, required(call, 0)), []
    for name, kind in CHARACTER_KINDS.items():
        wanted = strings.text(ctx, scalar(character(len(name)), name))
        tests.append((ctx.b.convert(library.call(ctx, "spells", *given, *wanted).result, ir.I1), kind))
    return _first(ctx, tests)


def _out_of_range(ctx: Context, call: IntrinsicCall) -> Value:
    for given in call.arguments[:2]:
        assert given
        checked(ctx, given, "a number in `out_of_range`", "integer real")
    b, x, type_ = ctx.b, ctx.value(required(call, 0)), scalar_type(ctx, required(call, 1).type)
    if not isinstance(type_, ir.Integer):
        if isinstance(x.type, ir.Integer):
            return b.number(0, ir.I1)
        is_lost = b.compare("==", b.unary("math.absf", b.convert(x, type_)), b.number(math.inf, type_))
        return b.binary("arith.andi", is_finite(ctx, x), is_lost)
    if isinstance(x.type, ir.Integer):
        return b.compare("/=", b.convert(b.convert(x, type_), x.type), x)
    whole, limit = b.unary("math.trunc", x), 2.0 ** (type_.bits - 1)
    if rounds := call.arguments[2]:
        asked = ctx.value(checked(ctx, rounds, "`round`", "logical"))
        whole = b.select(asked, b.unary("math.round", x), whole)
    tests = b.compare(">=", whole, b.number(-limit, x.type)), b.compare("<", whole, b.number(limit, x.type))
    return b.binary("arith.xori", b.binary("arith.andi", *tests), 1)


RULES: dict[str, Callable[[Context, IntrinsicCall], Value]] = {
    "selected_int_kind": _integer_kind,
    "selected_logical_kind": _logical_kind,
    "selected_real_kind": _real_kind,
    "selected_char_kind": _character_kind,
    "out_of_range": _out_of_range,
}
