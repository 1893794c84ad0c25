"""What a variable needs when it comes to exist, and when it ceases to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import arrays, designators, expressions
from compiler_core.lower.context import Context
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Place, Storage, dereference
from compiler_core.lower.types import record_of, require_plain, stored_type
from compiler_core.sema.symbols import Variable
from compiler_core.sema.types import Type


def needs_setting_up(ctx: Context, type_: Type) -> bool:
    """Whether a new value has default components, or allocatable ones that must start unallocated."""
    components = record_of(ctx, type_).components if type_.category == "derived" else ()
    return any(
        each.initial
        or "allocatable" in each.attributes
        or (not each.is_indirect and needs_setting_up(ctx, each.type))
        for each in components
    )


def disassociate(ctx: Context, address: Value) -> None:
    type_ = ir.pointee(address.type)
    assert isinstance(type_, ir.Box)
    rank = ir.rank_of(ir.pointee(type_))
    ctx.b.store(
        ctx.b.embox(ctx.b.zero(type_.element), type_, ctx.b.shape([0] * rank) if rank else None), address
    )


def set_up(ctx: Context, type_: Type, address: Value) -> None:
    for component in record_of(ctx, type_).components if needs_setting_up(ctx, type_) else ():
        storage = designators.component_at(ctx, address, component)
        if isinstance(storage, Indirect):
            if component.initial and getattr(component.initial, "name", "") != "null":
                ctx.refuse(f"the initial target of `{component.name}` is not supported")
            disassociate(ctx, storage.address)
        elif component.initial is None:
            assert isinstance(storage, Cell | ArrayPlace)
            set_up_place(ctx, component.type, storage)
        elif isinstance(storage, ArrayPlace):
            arrays.copy(
                ctx, arrays.elements(ctx, component.initial), designators.place_addresses(ctx, storage)
            )
        else:
            assert isinstance(storage, Cell)
            expressions.store(ctx, expressions.value(ctx, component.initial), storage.address)


def set_up_place(ctx: Context, type_: Type, place: Place) -> None:
    if isinstance(place, Cell):
        set_up(ctx, type_, place.address)
    elif needs_setting_up(ctx, type_):
        elements = designators.place_addresses(ctx, place)
        with arrays.positions(ctx, elements.extents) as position:
            set_up(ctx, type_, elements.at(position))


def is_allocated(ctx: Context, indirect: Indirect) -> Value:
    return ctx.b.compare("/=", ctx.b.convert(ctx.b.box_addr(ctx.b.load(indirect.address)), ir.I64), 0)


@contextmanager
def if_allocated(ctx: Context, storage: Storage) -> Iterator[None]:
    with ExitStack() as stack:
        if isinstance(storage, Indirect):
            stack.enter_context(ctx.b.if_(is_allocated(ctx, storage)))
        yield


def allocate(
    ctx: Context, type_: Type, indirect: Indirect, lowers: Sequence[Value], extents: Sequence[Value]
) -> None:
    b, box = ctx.b, ir.pointee(indirect.address.type)
    assert isinstance(box, ir.Box)
    require_plain(ctx, type_, "an allocation")
    data = b.convert(b.allocmem(ir.pointee(box), f"{indirect.address.hint}.data", extents), box.element)
    b.store(b.embox(data, box, b.shape(extents, lowers) if extents else None), indirect.address)
    if needs_setting_up(ctx, type_):
        set_up_place(ctx, type_, dereference(b, indirect))


def deallocate(ctx: Context, indirect: Indirect) -> None:
    ctx.b.freemem(ctx.b.box_addr(ctx.b.load(indirect.address)))
    disassociate(ctx, indirect.address)


def deallocate_if_allocated(ctx: Context, indirect: Indirect) -> None:
    with if_allocated(ctx, indirect):
        deallocate(ctx, indirect)


def unallocated(ctx: Context, variable: Variable, cleanup: ExitStack | None) -> Indirect:
    """A new pointer or allocatable. `cleanup` closes where the variable ceases to exist."""
    contiguous = bool(variable.attributes & {"allocatable", "contiguous"})
    indirect = Indirect(ctx.b.alloca(stored_type(ctx, variable), variable.name), contiguous)
    disassociate(ctx, indirect.address)
    if "allocatable" in variable.attributes:
        if cleanup is None:
            ctx.refuse(f"the allocatable `{variable.name}` is not supported here")
        cleanup.callback(deallocate_if_allocated, ctx, indirect)
    return indirect


def allocated_like(ctx: Context, variable: Variable, original: Indirect, cleanup: ExitStack) -> Indirect:
    """A private copy, which is allocated if its original is."""
    copy = unallocated(ctx, variable, cleanup)
    if "pointer" in variable.attributes:
        cleanup.callback(deallocate_if_allocated, ctx, copy)
    with if_allocated(ctx, original):
        place = dereference(ctx.b, original)
        bounds = (place.lowers, place.extents) if isinstance(place, ArrayPlace) else ((), ())
        allocate(ctx, variable.type, copy, *bounds)
    return copy
