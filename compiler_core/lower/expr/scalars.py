"""Loads and stores of scalars.

A logical value is an `i1` until it is stored. A string stays in memory, and so does what is polymorphic.
"""

from __future__ import annotations

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import library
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
    if strings.is_string(address) or isinstance(address.type, ir.Class):
        return address
    return from_memory(ctx, ctx.b.load(_typed(ctx, address), hint))


def _typed(ctx: Context, address: Value) -> Value:
    if ir.pointee(address.type) == ir.UNTYPED:
        ctx.refuse("this use of a `class(*)` or `type(*)` value is not supported")
    return address


def declared_part(ctx: Context, value: Value) -> Value:
    """Of a value that may be polymorphic."""
    return ctx.b.load(_typed(ctx, value)) if isinstance(value.type, ir.Class) else value


def store(ctx: Context, new: Value, address: Value) -> None:
    if strings.is_string(address):
        strings.assign(ctx, strings.parts(ctx, address), strings.parts(ctx, new))
    elif isinstance(new.type, ir.Class) and isinstance(address.type, ir.Class):
        size = ctx.b.element_bytes(address)
        library.call(ctx, "copy_string", address, size, new, size)
    else:
        ctx.b.store(ctx.b.convert(declared_part(ctx, new), ir.pointee(address.type)), address)


def stored_value(ctx: Context, expr: Expr) -> Value:
    return ctx.b.convert(declared_part(ctx, ctx.value(expr)), scalar_type(ctx, expr.type))
