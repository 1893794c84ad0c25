"""Intrinsic functions that concern the host's services."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.intrinsics.host_subroutines import cpu_seconds
from compiler_core.lower.io import services
from compiler_core.lower.types import scalar_type
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.typed import Call, Expr, IntrinsicCall
from compiler_core.spec.extensions import SERVED_FUNCTIONS
from compiler_core.spec.services import IOSTAT_END, IOSTAT_EOR

_IOSTATS = {"is_iostat_end": IOSTAT_END, "is_iostat_eor": IOSTAT_EOR}
NAMES = frozenset({"command_argument_count", *_IOSTATS})


def function(ctx: Context, expr: IntrinsicCall) -> Value:
    if expr.name not in _IOSTATS:
        return ctx.b.convert(services.call(ctx, expr.name), ir.I32)
    (given,) = filter(None, expr.arguments)
    iostat = ctx.value(services.checked(ctx, given, f"the argument of `{expr.name}`", "integer"))
    return ctx.b.compare("==", iostat, _IOSTATS[expr.name])


def is_served(ctx: Context, call: Call) -> bool:
    """Whether it calls an extension that the program does not define itself."""
    procedure = call.procedure
    is_named = procedure.name in SERVED_FUNCTIONS and call.signature is None and not procedure.indirect
    return is_named and sole_definition(ctx.db, ctx.unit, procedure) is None


def extension(ctx: Context, call: Call) -> Value:
    b, name = ctx.b, call.procedure.name
    match name, call.arguments:
        case ("rand" | "irand", () | (_,)):
            flags = [services.checked(ctx, given, "the flag", "integer") for given in call.arguments if given]
            result = services.call(ctx, "irand", ctx.value(flags[0]) if flags else 0)
            if name == "rand":  # Its first 22 bits, which a default real holds exactly.
                bits = b.binary("arith.shrui", b.arithmetic("-", result, 1), 9)
                result = b.arithmetic("/", b.convert(bits, ir.F32), 2**22)
        case "system", (Expr() as command,):
            text = services.scalar_span(ctx, services.checked(ctx, command, "the command", "character"))
            result = services.call(ctx, name, text, services.absent(ctx))
        case "second", ():
            result = cpu_seconds(ctx)
        case ("getpid" | "time" | "time8", ()):
            result = services.call(ctx, name.removesuffix("8"))
        case _:
            ctx.refuse(f"these arguments do not fit the intrinsic `{name}`")
    if call.type.category != SERVED_FUNCTIONS[name][0]:
        ctx.refuse(f"the intrinsic `{name}` does not give {call.type}")
    return b.convert(result, scalar_type(ctx, call.type))
