"""The intrinsic subroutines that need no service of the host."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import chain

from compiler_core.ir import types as ir
from compiler_core.lower import library
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators, scalars, strings
from compiler_core.lower.intrinsics import association, elemental
from compiler_core.lower.intrinsics.rules import for_each_element, presence
from compiler_core.lower.io.services import checked
from compiler_core.lower.stmt import allocation
from compiler_core.sema.arguments import in_dummy_order
from compiler_core.sema.calls import actuals_of
from compiler_core.sema.typed import Expr
from compiler_core.syntax.expressions import Expr as Syntax

KEYWORDS = {
    "move_alloc": ("from", "to"),
    "mvbits": ("from", "frompos", "len", "to", "topos"),
    "split": ("string", "set", "pos", "back"),
    "c_f_pointer": ("cptr", "fptr", "shape"),
    "c_f_procpointer": ("cptr", "fptr"),
}


def _move_bits(ctx: Context, *given: Expr) -> None:
    ctx.b.store(elemental.moved_bits(ctx, *map(ctx.value, given)), designators.address(ctx, given[3]))


def _split(ctx: Context, string: Expr, set_: Expr, position: Expr, back: Expr | None = None) -> None:
    texts = (
        strings.text(ctx, checked(ctx, given, "a string of `split`", "character")) for given in (string, set_)
    )
    address = designators.address(ctx, checked(ctx, position, "`pos`", "integer", changes=True))
    if back and presence(ctx, back):
        ctx.refuse("passing an optional argument on to `split` is not supported")
    backwards = ctx.value(checked(ctx, back, "`back`", "logical")) if back else ctx.b.number(0, ir.I1)
    found = library.call(ctx, "next_separator", *chain(*texts), ctx.b.load(address), backwards)
    scalars.store(ctx, found.result, address)


def call(ctx: Context, name: str, args: Sequence[Syntax]) -> None:
    ordered = in_dummy_order(KEYWORDS[name], actuals_of(ctx.typer, args)) or ()
    given = [ctx.valid(actual) for actual in ordered if actual]
    match name, given:
        case "move_alloc", [source, target]:
            allocation.move(ctx, source, target)
        case "c_f_pointer", [address, pointer, *shape] if ordered[1] is pointer:
            association.c_f_pointer(ctx, address, pointer, shape[0] if shape else None)
        case "c_f_procpointer", [address, pointer] if pointer.type.category == "procedure":
            association.c_f_procpointer(ctx, address, pointer)
        case "mvbits", [source, _, _, target, _] if source.type == target.type and all(
            actual.type.category == "integer" for actual in given
        ):
            for_each_element(ctx, given, partial(_move_bits, ctx))
        case "split", [string, set_, position, *back] if ordered[2] is position:
            _split(ctx, string, set_, position, *back)
        case _:
            ctx.refuse(f"these arguments of `{name}` are not supported")
