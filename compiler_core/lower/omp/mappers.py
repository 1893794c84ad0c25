"""Mappers: those that the program declares, and the implied one that maps allocatable components."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.mangling import entity_symbol
from compiler_core.lower.omp import supported
from compiler_core.lower.storage import Cell
from compiler_core.lower.types import record_of, scalar_type
from compiler_core.openmp.mapping import MapItem, map_items
from compiler_core.sema.declarative import declared_mapper
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Field, base_variable, reference
from compiler_core.sema.types import Type


def _allocatables(ctx: Context, holder: Expr) -> Iterator[Expr]:
    """The components that mapping the bytes of `holder` leaves behind."""
    for component in record_of(ctx, holder.type).components:
        field = Field(component.type, component.rank, holder, component)
        if "allocatable" in component.attributes or (not component.is_indirect and _has_mapper(ctx, field)):
            yield field


def _has_mapper(ctx: Context, item: Expr) -> bool:
    if item.type.record is None:
        return False
    return bool(declared_mapper(ctx.typer, "default", item.type)) or any(_allocatables(ctx, item))


def define(
    ctx: Context,
    symbol: str,
    type_: ir.Type,
    hint: str,
    entries: Callable[[Value], list[Value]],
    polymorphic: bool = False,
) -> None:
    """`entries` is given the address of one value of the type."""
    b, argument = ctx.b, Value(ir.Ref(type_), hint)
    op = b.make("omp.declare_mapper", symbol=symbol, type=type_, polymorphic=polymorphic)
    # Added first, since a type may hold an allocatable of itself.
    b.module.add(op)
    try:
        with b.region(op, [argument]):
            b.op("omp.declare_mapper.info", map_entries=entries(argument))
    except Unsupported:
        del b.module.symbols[symbol]
        raise


def _implied(ctx: Context, type_: Type) -> tuple[str, Variable, list[MapItem]] | None:
    assert type_.record is not None
    variable = Variable("object", type_.record.owner, type_.declared)
    whole = reference(variable)
    left = [MapItem(field, "tofrom") for field in _allocatables(ctx, whole)]
    symbol = entity_symbol(ctx.db, type_.record.owner, "T", f"{type_.record.name}.allocatables")
    return (symbol, variable, [MapItem(whole, "tofrom", mapper=None), *left]) if left else None


def _declared(ctx: Context, name: str, type_: Type) -> tuple[Context, str, Variable, list[MapItem]] | None:
    found = declared_mapper(ctx.typer, name, type_)
    if found is None:
        return None
    assert type_.record is not None
    supported.require_clauses(replace(ctx, typer=found.typer), ("declare mapper",), found.clauses)
    items = [item for clause in found.clauses for item in map_items(found.typer, clause, "tofrom")]
    if any(base_variable(item.designator) != found.variable for item in items):
        ctx.refuse(f"the mapper `{name}` maps something other than its own variable, which is not supported")
    whole = reference(found.variable)
    items = [replace(item, mapper=None) if item.designator == whole else item for item in items]
    symbol = entity_symbol(ctx.db, found.variable.owner, "T", f"{type_.record.name}.mapper.{name}")
    return replace(ctx, typer=found.typer), symbol, found.variable, items


def mapper_for(
    ctx: Context, item: MapItem, map_entries: Callable[[Context, Variable, list[MapItem]], list[Value]]
) -> str | None:
    """Gives the mapper's symbol. `map_entries` lowers the mapper's own items, which may have mappers."""
    type_ = item.designator.type
    if item.mapper is None or (item.mapper == "default" and type_.record is None):
        return None
    if declared := _declared(ctx, item.mapper, type_):
        ctx, symbol, variable, items = declared
    elif item.mapper != "default":
        ctx.refuse(f"no mapper `{item.mapper}` is known for {type_}")
    elif implied := _implied(ctx, type_):
        symbol, variable, items = implied
    else:
        return None

    def entries(address: Value) -> list[Value]:
        return map_entries(replace(ctx, storage={variable: Cell(address)}), variable, items)

    if type_.polymorphic and item.designator.rank:
        ctx.refuse(f"mapping an array of {type_} with its allocatable components is not supported")
    symbol += ".class" * type_.polymorphic
    if symbol not in ctx.b.module.symbols:
        define(ctx, symbol, scalar_type(ctx, variable.type), variable.name, entries, type_.polymorphic)
    return symbol
