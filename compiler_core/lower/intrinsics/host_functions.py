"""Intrinsic functions that concern the host's services."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.io import services
from compiler_core.sema.typed import IntrinsicCall
from compiler_core.spec.services import IOSTAT_END, IOSTAT_EOR

_IOSTATS = {"is_iostat_end": IOSTAT_END, "is_iostat_eor": IOSTAT_EOR}
NAMES = frozenset({"command_argument_count", *_IOSTATS})


def function(ctx: Context, expr: IntrinsicCall) -> Value:
    if expr.name not in _IOSTATS:
        return ctx.b.convert(services.call(ctx, expr.name), ir.I32)
    (given,) = filter(None, expr.arguments)
    iostat = ctx.value(services.checked(ctx, given, f"the argument of `{expr.name}`", "integer"))
    return ctx.b.compare("==", iostat, _IOSTATS[expr.name])
