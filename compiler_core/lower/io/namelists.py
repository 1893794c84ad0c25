"""Namelist input and output: each variable is shown to the host with its name, bounds and layout.

A device can only send the host a copy of its memory. So input changes copies, which a second call for each
variable brings back.
"""

from __future__ import annotations

from contextlib import ExitStack

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.ir.sizes import layout_of
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators
from compiler_core.lower.io import items, layouts, services
from compiler_core.lower.types import scalar_type
from compiler_core.sema.layout_rules import aligned
from compiler_core.sema.symbols import Namelist, Unknown, Variable
from compiler_core.sema.typed import constant_shape, integer_value, reference
from compiler_core.sema.types import Type
from compiler_core.syntax import expressions as syntax


def group_named(ctx: Context, node: syntax.Expr | None) -> Namelist | None:
    symbol = ctx.typer.scope.lookup(node.id) if isinstance(node, syntax.Name) else None
    return symbol if isinstance(symbol, Namelist) else None


def _layout(ctx: Context, name: str, type_: Type) -> layouts.Layout:
    stored = scalar_type(ctx, type_)
    components, end = [], 0
    if isinstance(stored, ir.RecordType):
        for component in items.components_of(ctx, type_):
            size, alignment, _ = layout_of(stored.field(component.name)[1])
            lowers = (integer_value(bounds.lower) or 0 for bounds in component.dims)
            bounds = list(zip(lowers, constant_shape(component) or (), strict=True))
            offset = aligned(end, alignment)
            components.append(
                _layout(ctx, component.name, component.type)._replace(offset=offset, bounds=bounds)
            )
            end = offset + size
    return layouts.Layout(name, type_.category, type_.kind, layout_of(stored).size, components=components)


def transfer(ctx: Context, handle: Value, group: Namelist, way: str) -> None:
    with ExitStack() as cleanup:
        spans = []
        for name, member in group.members:
            if not isinstance(member, Variable):
                ctx.refuse(member.reason if isinstance(member, Unknown) else f"`{name}` is not a variable")
            if member.form == "assumed-size":
                ctx.refuse(f"`{name}` has no known size, so it cannot be in a namelist")
            variable = ctx.valid(reference(member))
            layout = services.literal(ctx, layouts.spelt(_layout(ctx, name, member.type)))
            if member.rank:
                place = designators.whole_array(ctx, variable)
                for lower, extent in zip(place.lowers, place.extents, strict=True):
                    services.call(ctx, "namelist_bounds", handle, lower, extent)
            spans.append(span := services.span(ctx, variable, cleanup, changes=way == "read"))
            services.call(ctx, "namelist_variable", handle, layout, span, span.element_bytes)
        for number, span in enumerate(spans if way == "read" else ()):
            services.call(ctx, "copy_namelist_variable", handle, number, span)
