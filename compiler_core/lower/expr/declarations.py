"""What a declaration says of a variable's memory: its bounds, and its `Storage` at a given address."""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.storage import (
    Cell,
    Indirect,
    Storage,
    contiguous_array,
    described_array,
    extent_between,
)
from compiler_core.lower.types import has_descriptor
from compiler_core.sema.symbols import Variable

_UNSUPPORTED_ATTRIBUTES = (
    "cray pointee",
    "codimension",
    "device",
    "managed",
    "constant",
    "shared",
    "rank",
)

Bounds = tuple[Sequence[Value], Sequence[Value]]
"""Lower bounds and extents."""


def require_supported(ctx: Context, variable: Variable) -> None:
    for attribute in _UNSUPPORTED_ATTRIBUTES:
        if attribute in variable.attributes:
            ctx.refuse(f"`{variable.name}` has the attribute `{attribute}`, which is not supported")


def declared_bounds(ctx: Context, variable: Variable) -> Bounds:
    """An extent that the declaration leaves open is given as zero."""
    lowers, extents = [], []
    for number, bounds in enumerate(variable.dims, 1):
        lower = ctx.index(bounds.lower) if bounds.lower else ctx.b.index(1)
        extent = extent_between(ctx.b, lower, ctx.index(bounds.upper)) if bounds.upper else ctx.b.index(0)
        if extent.constant is None:
            extent.hint = f"{variable.name}.extent{number}"
        lowers.append(lower)
        extents.append(extent)
    return lowers, extents


def stored_at(ctx: Context, variable: Variable, address: Value, bounds: Bounds | None = None) -> Storage:
    """The storage of a variable, given its descriptor or the address of its data or descriptor."""
    contiguous = bool(variable.attributes & {"contiguous", "allocatable"})
    if variable.is_indirect:
        return Indirect(address, contiguous)
    if has_descriptor(variable) and not isinstance(address.type, ir.Box):
        address = ctx.b.load(address, f"{variable.name}.box")
    if not variable.rank:
        return Cell(address)
    lowers, extents = bounds or declared_bounds(ctx, variable)
    if has_descriptor(variable):
        return described_array(ctx.b, address, lowers, contiguous, variable.name)
    return contiguous_array(ctx.b, address, extents, lowers)
