"""Constant arrays and strings, as read-only globals. Each is named by its contents, so equal ones merge."""

from __future__ import annotations

import hashlib

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.storage import ArrayPlace, contiguous_array
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed


def literal(constant: typed.Const) -> object:
    """As the builder takes constants."""
    values = tuple(
        element.encode("latin-1") if isinstance(element, str) else element for element in constant.values
    )
    return values if constant.rank else values[0]


def read_only(ctx: Context, constant: typed.Const) -> Value:
    """The address of a constant array or string."""
    element = scalar_type(ctx, constant.type)
    type_ = ir.Array(constant.shape, element) if constant.rank else element
    digest = hashlib.sha256(f"{type_}{constant.spelling}".encode()).hexdigest()[:12]
    symbol = f"_QQro.{constant.name or ('array' if constant.rank else 'string')}.{digest}"
    declared = "any" if ctx.side == "device" else None
    ctx.b.global_(symbol, type_, literal(constant), constant=True, declare_target=declared)
    return ctx.b.address_of(symbol, type_, constant.name)


def constant_array(ctx: Context, constant: typed.Const) -> ArrayPlace:
    extents, lowers = (
        [ctx.b.index(n) for n in numbers] for numbers in (constant.shape, constant.lower_bounds)
    )
    return contiguous_array(ctx.b, read_only(ctx, constant), extents, lowers)
