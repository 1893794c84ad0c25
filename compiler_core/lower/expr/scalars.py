"""Loads and stores of scalars. A logical value is an `i1` until it is stored; a string stays in memory."""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import strings
from compiler_core.lower.storage import spilled
from compiler_core.lower.types import scalar_type
from compiler_core.sema.typed import Expr


def from_memory(ctx: Context, stored: Value) -> Value:
    if isinstance(stored.type, ir.Char):
        return spilled(ctx.b, stored)
    return ctx.b.convert(stored, ir.I1) if isinstance(stored.type, ir.Logical) else stored


def load(ctx: Context, address: Value, hint: str = "") -> Value:
    return address if strings.is_string(address) else from_memory(ctx, ctx.b.load(address, hint))


def store(ctx: Context, new: Value, address: Value) -> None:
    if strings.is_string(address):
        strings.assign(ctx, strings.parts(ctx, address), strings.parts(ctx, new))
    else:
        ctx.b.store(ctx.b.convert(new, ir.pointee(address.type)), address)


def stored_value(ctx: Context, expr: Expr) -> Value:
    return ctx.b.convert(ctx.value(expr), scalar_type(ctx, expr.type))
