"""`stop` and `error stop`."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.lower.context import Context
from compiler_core.lower.io import services
from compiler_core.sema.arguments import in_dummy_order
from compiler_core.sema.calls import actuals_of
from compiler_core.syntax.statements import Action


def statement(ctx: Context, node: Action) -> None:
    arguments = in_dummy_order(("", "quiet"), actuals_of(ctx.typer, node.args))
    code, asked = arguments or ctx.refuse(f"`{node.keyword}` takes a code and `quiet=`")
    name = node.keyword.replace(" ", "_")
    quiet: Value | int = 0
    if asked:
        quiet = ctx.value(services.checked(ctx, asked, "`quiet=`", "logical"))
    if code and services.checked(ctx, code, "the code", "integer character").type.category == "integer":
        services.call(ctx, name, ctx.value(code), quiet)
    else:
        services.call(
            ctx, f"{name}_text", services.scalar_span(ctx, code) if code else services.absent(ctx), quiet
        )
