"""The subroutines that get and set IEEE flags and modes. Only the host's threads have those.

Each reads or changes some bits of the word that `spec/ieee.py` describes. An optimiser takes arithmetic to
have no effects, so a procedure that calls one of these is compiled without optimising.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, scalars
from compiler_core.lower.intrinsics.ieee import number_of
from compiler_core.lower.intrinsics.rules import for_each_element
from compiler_core.lower.io import services
from compiler_core.pft.nodes import Body
from compiler_core.sema.arguments import in_dummy_order
from compiler_core.sema.calls import actuals_of, intrinsic_subroutine
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.typed import Expr
from compiler_core.spec.ieee import FLAG_BITS, ROUNDING_BITS, ROUNDING_SHIFT
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Call, action_of


def _state(ctx: Context) -> Value:
    return services.call(ctx, "ieee_state")


def _number(ctx: Context, constant: Expr) -> Value:
    return ctx.b.convert(number_of(ctx, ctx.value(constant)), ir.I64)


def _first_word(ctx: Context, variable: Expr, type_: ir.Type) -> Value:
    return ctx.b.convert(designators.address(ctx, variable), ir.Ref(type_))


def _get_flag(ctx: Context, flag: Expr, flag_value: Expr) -> None:
    is_set = ctx.b.compare("/=", ctx.b.binary("arith.andi", _state(ctx), _number(ctx, flag)), 0)
    scalars.store(ctx, is_set, designators.address(ctx, flag_value))


def _set_flag(ctx: Context, flag: Expr, flag_value: Expr) -> None:
    bit = _number(ctx, flag)
    services.call(ctx, "set_ieee_state", bit, ctx.b.select(ctx.value(flag_value), bit, ctx.b.zero(ir.I64)))


def _get_rounding(ctx: Context, mode: Expr) -> None:
    scalars.store(
        ctx, ctx.b.binary("arith.shrui", _state(ctx), ROUNDING_SHIFT), _first_word(ctx, mode, ir.I8)
    )


def _set_rounding(ctx: Context, mode: Expr) -> None:
    services.call(
        ctx, "set_ieee_state", ROUNDING_BITS, ctx.b.binary("arith.shli", _number(ctx, mode), ROUNDING_SHIFT)
    )


def _save(ctx: Context, holder: Expr) -> None:
    scalars.store(ctx, _state(ctx), _first_word(ctx, holder, ir.I32))


def _restore(bits: int, ctx: Context, holder: Expr) -> None:
    services.call(ctx, "set_ieee_state", bits, ctx.b.load(_first_word(ctx, holder, ir.I32)))


def _get_fixed(value: bool, ctx: Context, *arguments: Expr) -> None:
    scalars.store(ctx, ctx.b.number(value, ir.I1), designators.address(ctx, arguments[-1]))


def _set_fixed(value: bool, what: str, ctx: Context, *arguments: Expr) -> None:
    """Asking for what holds anyway does nothing."""
    with ctx.b.if_(ctx.b.compare("/=", ctx.value(arguments[-1]), value)):
        services.call(ctx, "fail", services.literal(ctx, f"{what} is not supported"))


_FLAG, _LOGICAL = "type(ieee_flag_type)", "logical"
_SUBROUTINES: dict[str, tuple[dict[str, str], Callable[..., None], Callable[..., None]]] = {
    "flag": ({"flag": _FLAG, "flag_value": _LOGICAL}, _get_flag, _set_flag),
    "rounding_mode": ({"round_value": "type(ieee_round_type)"}, _get_rounding, _set_rounding),
    "status": (
        {"status_value": "type(ieee_status_type)"},
        _save,
        partial(_restore, FLAG_BITS | ROUNDING_BITS),
    ),
    "modes": ({"modes": "type(ieee_modes_type)"}, _save, partial(_restore, ROUNDING_BITS)),
    "halting_mode": (
        {"flag": _FLAG, "halting": _LOGICAL},
        partial(_get_fixed, False),
        partial(_set_fixed, False, "halting on an IEEE exception"),
    ),
    "underflow_mode": (
        {"gradual": _LOGICAL},
        partial(_get_fixed, True),
        partial(_set_fixed, True, "abrupt underflow"),
    ),
}
"""By what follows `ieee_get_` and `ieee_set_`: the dummies with their types, and the two rules."""
NAMES = frozenset(f"ieee_{way}_{name}" for way in ("get", "set") for name in _SUBROUTINES)


def call(ctx: Context, name: str, args: Sequence[syntax.Expr]) -> None:
    _, way, what = name.split("_", 2)
    dummies, get, set_ = _SUBROUTINES[what]
    given = [
        ctx.valid(actual)
        for actual in in_dummy_order(list(dummies), actuals_of(ctx.typer, args)) or ()
        if actual
    ]
    if [_LOGICAL if actual.type.category == _LOGICAL else str(actual.type) for actual in given] != [
        *dummies.values()
    ]:
        ctx.refuse(f"`{name}` takes {' and '.join(dummies.values())}")
    if ctx.side == "device":
        ctx.refuse(f"`{name}` is not supported on a device")
    if way == "get":
        services.checked(
            ctx, given[-1], f"the last argument of `{name}`", "logical derived", None, changes=True
        )
    for_each_element(ctx, given, partial(get if way == "get" else set_, ctx))


def enter_procedure(ctx: Context, body: Body, cleanup: ExitStack) -> None:
    """A procedure starts with quiet flags. Its return adds its caller's flags, and restores the mode."""
    actions = (action_of(statement_of(node)) for node in nodes_in(body))
    called = (action.procedure for action in actions if isinstance(action, Call))
    names = (intrinsic_subroutine(ctx.typer, name.id) for name in called if isinstance(name, syntax.Name))
    if ctx.side == "host" and not NAMES.isdisjoint(names):
        b, outer = ctx.b, _state(ctx)
        services.call(ctx, "set_ieee_state", FLAG_BITS, 0)
        cleanup.callback(
            services.call, ctx, "set_ieee_state", b.binary("arith.ori", outer, ROUNDING_BITS), outer
        )
