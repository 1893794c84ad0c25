"""The intrinsic subroutines that need no service of the host."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, hoisting
from compiler_core.lower.intrinsics import association, elemental
from compiler_core.lower.stmt import allocation
from compiler_core.sema.arguments import in_dummy_order
from compiler_core.sema.calls import actuals_of
from compiler_core.syntax.expressions import Expr as Syntax

KEYWORDS = {
    "move_alloc": ("from", "to"),
    "mvbits": ("from", "frompos", "len", "to", "topos"),
    "c_f_pointer": ("cptr", "fptr", "shape"),
}


def call(ctx: Context, name: str, args: Sequence[Syntax]) -> None:
    ordered = in_dummy_order(KEYWORDS[name], actuals_of(ctx.typer, args)) or ()
    given = [ctx.valid(actual) for actual in ordered if actual]
    match name, given:
        case "move_alloc", [source, target]:
            allocation.move(ctx, source, target)
        case "c_f_pointer", [address, pointer, *shape] if ordered[1] is pointer:
            association.c_f_pointer(ctx, address, pointer, shape[0] if shape else None)
        case "mvbits", [source, _, _, target, _] if source.type == target.type and all(
            actual.type.category == "integer" for actual in given
        ):
            given[3] = target = hoisting.calls(ctx, target)
            bits = elemental.moved_bits(ctx, *(ctx.value(actual) for actual in given))
            ctx.b.store(bits, designators.address(ctx, target))
        case _:
            ctx.refuse(f"these arguments of `{name}` are not supported")
