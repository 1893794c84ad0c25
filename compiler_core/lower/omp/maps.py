"""The `omp.map.info` operations for the list items of one variable.

An item is cut into parts, one for each descriptor and each piece of data on the way to it. For
`map(g%cells(1:n))` they are `g`, which only holds the others, the descriptor of `cells`, and its data with
bounds. Items of one variable share equal parts. The first part becomes the entry, and the rest its members.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import designators
from compiler_core.lower.expr.trees import has_effects
from compiler_core.lower.mangling import entity_symbol
from compiler_core.lower.omp import iterators, mappers
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Storage,
    dereference,
    described_array,
    descriptor,
    spilled,
)
from compiler_core.lower.types import has_descriptor, scalar_type, stored_type
from compiler_core.openmp.mapping import MapItem
from compiler_core.records import immutable
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Field, Index, Triplet, Var, reference

Flags = tuple[str, ...]

_MAP_TYPES: dict[str, Flags] = {
    "alloc": ("storage",),
    "release": ("storage",),
    "delete": ("delete", "storage"),
}
_MODIFIERS = ("always", "close", "present", "ompx_hold")
DESCRIPTOR: Flags = ("always", "to")
"""The device's copy of a descriptor follows the host's, whatever happens to the data."""


_BOUNDS = ("lower_bound", "upper_bound", "extent", "stride", "start_idx")


@immutable
class _Bounds:
    values: Sequence[Value]
    """As `_BOUNDS` names them."""
    stride_in_bytes: bool
    has_step: bool = False
    """Whether the section has a stride of its own, which `values` leave out."""


@immutable
class _Part:
    address: Value
    name: str
    path: tuple[int, ...]
    flags: Flags
    bounds: Sequence[_Bounds] = ()
    is_data: bool = False
    """It is what the descriptor at `address` describes."""
    is_partial: bool = False
    """It is there only to hold other parts."""
    mapper: str | None = None

    def changed(self, change: Callable[[Value], Value]) -> _Part:
        bounds = [replace(old, values=list(map(change, old.values))) for old in self.bounds]
        return replace(self, address=change(self.address), bounds=bounds)


def flags_of(ctx: Context, item: MapItem) -> Flags:
    modifiers = [word for word in item.modifiers if word != "iterator"]
    if unknown := [word for word in modifiers if word not in _MODIFIERS]:
        ctx.refuse(f"the map modifier `{unknown[0]}` is not supported")
    return (*modifiers, *_MAP_TYPES.get(item.map_type, (item.map_type,)))


def merged(*groups: Flags) -> Flags:
    flags = dict.fromkeys(
        f for group in groups for flag in group for f in (("to", "from") if flag == "tofrom" else (flag,))
    )
    moves = [way for way in ("to", "from") if way in flags]
    others = [flag for flag in flags if flag not in moves and not (moves and flag == "storage")]
    return (*others, *(["tofrom"] if len(moves) == 2 else moves))


def root_address(ctx: Context, variable: Variable, storage: Storage) -> Value:
    """What stands for the variable on a device: its descriptor if it has one, and otherwise its data."""
    type_ = stored_type(ctx, variable)
    if isinstance(storage, ArrayPlace) and isinstance(type_, ir.Box):
        is_as_given = (
            storage.base.type == type_ and storage.shape is None and "construct" not in variable.attributes
        )
        box = storage.base if is_as_given else descriptor(ctx.b, storage, type_)
        return spilled(ctx.b, box, f"{variable.name}.descriptor")
    address = designators.storage_address(ctx, storage)
    if isinstance(address.type, ir.Box):
        return spilled(ctx.b, address, f"{variable.name}.descriptor")
    return ctx.b.convert(address, ir.Ref(type_))


def _bounds(
    ctx: Context, array: ArrayPlace, subscripts: Sequence[Expr | Triplet], may_stride: bool
) -> Iterator[_Bounds]:
    b = ctx.b
    for dimension, subscript in enumerate(subscripts or [Triplet(None, None, None)] * len(array.extents)):
        start, extent, step = array.lowers[dimension], array.extents[dimension], b.index(1)
        if subscript == Triplet(None, None, None):
            lower, upper = b.index(0), b.arithmetic("-", extent, 1)
        elif isinstance(subscript, Triplet):
            *ends, step = designators.triplet(ctx, array, dimension, subscript)
            lower, upper = (b.arithmetic("-", end, start) for end in ends)
            if step.constant != 1 and not may_stride:
                ctx.refuse("mapping a section that has a stride is not supported")
        elif isinstance(subscript, Expr) and not subscript.rank:
            lower = upper = b.arithmetic("-", ctx.index(subscript), start)
        else:
            ctx.refuse("mapping a section that has a vector subscript is not supported")
        stride = step if array.is_contiguous else b.box_dims(array.base, dimension)[2]
        yield _Bounds(
            (lower, upper, extent, stride, start),
            not array.is_contiguous,
            step.constant != 1 and not array.is_contiguous,
        )


def _steps(ctx: Context, designator: Expr) -> list[tuple[Var | Field, Sequence[Expr | Triplet]]]:
    """Each name of the designator from the left, with its subscripts."""
    entity, subscripts = (
        (designator.base, designator.subscripts) if isinstance(designator, Index) else (designator, ())
    )
    if isinstance(entity, Var):
        return [(entity, subscripts)]
    if not isinstance(entity, Field) or entity.base.rank or "parent" in entity.component.attributes:
        ctx.refuse("mapping this kind of list item is not supported")
    return [*_steps(ctx, entity.base), (entity, subscripts)]


def _parts(ctx: Context, item: MapItem, flags: Flags, root: Value) -> Iterator[tuple[object, _Part]]:
    """Each part with a key, so that items with the same beginning share the parts of it."""
    steps, path, name = _steps(ctx, ctx.valid(item.designator)), tuple[int, ...](), ""
    for entity, subscripts in steps:
        variable, is_last = (
            entity.variable if isinstance(entity, Var) else entity.component,
            entity is steps[-1][0],
        )
        name = f"{name}%{variable.name}" if name else variable.name
        if isinstance(entity, Field):
            record = scalar_type(ctx, entity.base.type)
            assert isinstance(record, ir.RecordType)
            path += (record.field(variable.name)[0],)
        if not (is_last or isinstance(entity, Var) or has_descriptor(variable)):
            continue
        storage = designators.storage_of(ctx, entity)
        address = root if isinstance(entity, Var) else root_address(ctx, variable, storage)
        place = dereference(ctx.b, storage) if isinstance(storage, Indirect) else storage
        if variable.form == "assumed-rank" and isinstance(place, Cell):
            place = described_array(ctx.b, place.address, None, False, variable.name)
        needs_bounds = (
            subscripts or has_descriptor(variable) or not ir.has_static_size(ir.pointee(address.type))
        )
        bounds = (
            list(
                _bounds(
                    ctx,
                    place,
                    subscripts,
                    item.is_motion and (place.is_contiguous or (is_last and not item.iterators)),
                )
            )
            if isinstance(place, ArrayPlace) and needs_bounds
            else []
        )
        part = _Part(
            address,
            name,
            path,
            flags,
            bounds,
            mapper=mappers.mapper_for(ctx, item, entries) if is_last else None,
        )
        if not is_last:
            part = replace(part, flags=("storage",), is_partial=True)
        if has_descriptor(variable):
            yield (entity, "descriptor"), _Part(address, name, path, DESCRIPTOR)
            path += (0,)
            part = replace(part, path=path, is_data=True)
        yield (entity, subscripts), part


def _info(ctx: Context, part: _Part, members: Sequence[tuple[Value, Sequence[int]]] = ()) -> Value:
    bounds = [
        ctx.b.map_bounds(given.stride_in_bytes, **dict(zip(_BOUNDS, given.values, strict=True)))
        for given in part.bounds
    ]
    base = ctx.b.box_offset(part.address) if part.is_data else None
    return ctx.b.map_info(
        part.address, part.flags, part.name, "ByRef", bounds, base, members, part.mapper, part.is_partial
    )


def _family(ctx: Context, parts: Sequence[_Part]) -> list[Value]:
    members = [(_info(ctx, part), part.path or (0,)) for part in parts[1:]]
    return [_info(ctx, parts[0], members), *(value for value, _ in members)]


def _iterated(
    ctx: Context, variable: Variable, item: MapItem, flags: Flags, root: Value
) -> Iterator[tuple[object, _Part]]:
    """The variable as a holder, then a table. That is `literal`: only what its mapper lists is mapped."""
    for key, part in _parts(ctx, MapItem(reference(variable), "storage", mapper=None), ("storage",), root):
        yield key, replace(part, is_partial=part.flags != DESCRIPTOR)
    steps = _steps(ctx, ctx.valid(item.designator))
    table = iterators.Table(ctx, item.iterators, sum(1 + len(_BOUNDS) * entity.rank for entity, _ in steps))
    with table.filling() as (inner, keep):
        # As in any mapper, the construct's map type decides which way these move.
        parts = [part.changed(keep) for _, part in _parts(inner, item, ("tofrom",), root)]
    parts = parts[-1:] if item.is_motion else parts
    symbol = entity_symbol(
        ctx.db, ctx.typer.scope.owner, "T", f"{variable.name}.items{len(ctx.b.module.symbols)}"
    )
    table.define_mapper(symbol, lambda recall: _family(ctx, [part.changed(recall) for part in parts]))
    bounds = list(_bounds(ctx, table.place, (), may_stride=False))
    yield symbol, _Part(table.place.base, variable.name, (0, 0), ("literal", *flags), bounds, mapper=symbol)


def _collected(
    ctx: Context, variable: Variable, items: Sequence[MapItem], extra: Flags, cleanup: ExitStack | None
) -> list[_Part]:
    root = root_address(ctx, variable, ctx.storage_of(variable))
    parts: dict[object, _Part] = {}
    for item in items:
        flags = (*extra, *flags_of(ctx, item))
        if item.iterators and (cleanup is None or ctx.side == "device"):
            ctx.refuse("an iterator is not supported in a mapper or in reverse offload")
        found = (
            _iterated(ctx, variable, item, flags, root) if item.iterators else _parts(ctx, item, flags, root)
        )
        for key, part in found:
            known = parts.get(key, part)
            whole = [candidate for candidate in (known, part) if not candidate.is_partial] or [known]
            parts[key] = replace(whole[0], flags=merged(*(candidate.flags for candidate in whole)))
    for part in parts.values():
        if cleanup and "literal" in part.flags:
            cleanup.callback(ctx.b.freemem, part.address)
    return list(parts.values())


def entries(
    ctx: Context,
    variable: Variable,
    items: Sequence[MapItem],
    cleanup: ExitStack | None = None,
    extra: Flags = (),
    for_descriptors: Callable[[Flags], Flags] = lambda _: DESCRIPTOR,
) -> list[Value]:
    """The variable's own entry, then its members. `cleanup` is for after the construct, and
    `for_descriptors` takes the flags of the data."""
    parts = _collected(ctx, variable, items, extra, cleanup)
    for number, part in enumerate(parts):
        data = next((other for other in parts if other.is_data and other.path == (*part.path, 0)), None)
        if data and not part.is_data and isinstance(ir.pointee(part.address.type), ir.Box):
            parts[number] = replace(part, flags=for_descriptors(data.flags))
    return _family(ctx, parts)


def moved(ctx: Context, variable: Variable, item: MapItem, cleanup: ExitStack) -> Value:
    """The entry of `target update`, which moves the data and nothing on the way to it."""
    part = _collected(ctx, variable, [item], (), cleanup)[-1]
    if any(given.has_step for given in part.bounds):
        # Bounds have room for only one stride, so the section gets a descriptor of its own.
        place = designators.section(ctx, item.designator)
        if place is None or place.is_contiguous or has_effects(item.designator):
            ctx.refuse("updating this section, which has a stride, is not supported")
        address = spilled(ctx.b, place.base, f"{variable.name}.descriptor")
        part = replace(part, address=address, bounds=list(_bounds(ctx, place, (), may_stride=False)))
    return _info(ctx, part)
