"""What a variable needs when it comes to exist, when it is copied, and when it ceases to exist.

That is default initialisation, deep copies of allocatable components, finalisation and deallocation. No
runtime library walks a type: the code for each component is emitted in place, so it also runs on a device.
Only what is polymorphic, or holds its own type, goes through a `Switch`. What must happen at the end of a
scope is pushed on an `ExitStack`, called `cleanup`, which the scope closes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Literal

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context, Switch
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import arrays, designators, looping, polymorphic, scalars, strings
from compiler_core.lower.expr.trees import Addressed, Held
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    Storage,
    base_of,
    dereference,
    spilled,
)
from compiler_core.lower.types import (
    descriptor_type,
    has_finaliser,
    is_recursive,
    lineage,
    owns_memory,
    record_of,
    stored_type,
)
from compiler_core.sema.declared_at import declaration_of
from compiler_core.sema.symbols import Procedure, Record, Variable
from compiler_core.sema.typed import Call, Expr, is_null
from compiler_core.sema.types import NO_TYPE, Type


def needs_initialising(ctx: Context, type_: Type) -> bool:
    """Whether a new value has default components, or allocatable ones that must start unallocated."""
    components = record_of(ctx, type_).components if type_.record else ()
    return any(
        component.initial
        or "allocatable" in component.attributes
        or (not component.is_indirect and needs_initialising(ctx, component.type))
        for component in components
    )


def _addresses(ctx: Context, storage: Storage) -> Elements:
    place = designators.dereferenced(ctx, storage)
    return (
        Elements((), lambda _: place.address)
        if isinstance(place, Cell)
        else designators.place_addresses(ctx, place)
    )


def _each_address(ctx: Context, storage: Storage, act: Callable[[Value], object]) -> None:
    elements = _addresses(ctx, storage)
    with looping.positions(ctx, elements.extents) as position:
        act(elements.at(position))


def disassociate(ctx: Context, address: Value, length: Value | None = None) -> None:
    type_ = ir.pointee(address.type)
    assert isinstance(type_, ir.Box)
    ctx.b.store(ctx.b.empty_box(type_, length), address)


def kept_length(ctx: Context, indirect: Indirect) -> Value | None:
    """A descriptor keeps a declared length that is not constant, even while it describes nothing."""
    if ir.element_of(ir.pointee(ir.pointee(indirect.address.type))) != ir.Char(None):
        return None
    return ctx.b.element_bytes(ctx.b.load(indirect.address))


def nullify(ctx: Context, indirect: Indirect) -> None:
    disassociate(ctx, indirect.address, kept_length(ctx, indirect))


def _by_switch(
    ctx: Context,
    action: Literal["initialise", "copy", "assign", "destroy", "free"],
    type_: Type,
    storage: Storage,
) -> None:
    box = polymorphic.described(ctx, type_, designators.dereferenced(ctx, storage))
    polymorphic.call(ctx, Switch(action, type_.record, ir.rank_of(ir.pointee(box.type))), [box])


def _needs_switch(ctx: Context, type_: Type, storage: Storage) -> bool:
    return type_.polymorphic or (isinstance(storage, Indirect) and is_recursive(ctx, type_))


def default_initialise(ctx: Context, type_: Type, storage: Storage) -> None:
    def one(address: Value) -> None:
        for component in record_of(ctx, type_).components:
            part = designators.component_at(ctx, address, component)
            if isinstance(part, Indirect):
                if component.initial and not is_null(component.initial):
                    ctx.refuse(f"the initial target of `{component.name}` is not supported")
                disassociate(ctx, part.address)
            elif component.initial:
                initialise_from(ctx, component.type, part, ctx.elements(component.initial))
            else:
                default_initialise(ctx, component.type, part)

    if type_.polymorphic:
        _by_switch(ctx, "initialise", type_, storage)
    elif needs_initialising(ctx, type_):
        _each_address(ctx, storage, one)


def _each_owner(
    ctx: Context, components: Sequence[Variable], storage: Storage, act: Callable[[Type, Storage], None]
) -> None:
    """For each of these components that is allocated, owns memory or has a finaliser."""
    chosen = [
        component
        for component in components
        if "pointer" not in component.attributes
        if component.is_indirect or owns_memory(ctx, component.type) or has_finaliser(ctx, component.type)
    ]

    def one(address: Value) -> None:
        for component in chosen:
            part = designators.component_at(ctx, address, component)
            with if_allocated(ctx, part):
                act(component.type, part)

    if chosen:
        _each_address(ctx, storage, one)


def _call_final(ctx: Context, record: Record, place: Place) -> None:
    """The final subroutine for this rank, or else one that takes any."""
    type_, rank = (
        Type("derived", record=record.ref),
        len(place.extents) if isinstance(place, ArrayPlace) else 0,
    )
    calls = {}
    for final in record.finals:
        signature = ctx.typer.program.signature(final) if isinstance(final, Procedure) else None
        if not (
            isinstance(final, Procedure)
            and signature
            and signature.dummies
            and isinstance(dummy := signature.dummies[0], Variable)
        ):
            ctx.refuse(f"the final subroutine `{final.name}` is unknown")
        takes = (
            "elemental"
            if "elemental" in signature.prefixes
            else "any"
            if dummy.form == "assumed-rank"
            else dummy.rank
        )
        calls[takes] = partial(Call, NO_TYPE, 0, final, signature)
    if call := calls.get(rank) or calls.get("any"):
        place = polymorphic.seen_as(ctx, place, type_)
        ctx.call(
            call(
                (
                    Held(type_, rank, place)
                    if isinstance(place, ArrayPlace)
                    else Addressed(type_, 0, place.address),
                )
            )
        )
    elif elemental := calls.get("elemental"):
        _each_address(ctx, place, lambda address: ctx.call(elemental((Addressed(type_, 0, address),))))


def release(ctx: Context, type_: Type, storage: Storage, finalises: bool = True) -> None:
    """Finalises a value, and deallocates its components. A copy of our own making is not finalised."""

    def component(held: Type, part: Storage) -> None:
        if isinstance(part, Indirect):
            deallocate(ctx, held, part, finalises)
        else:
            release(ctx, held, part, finalises)

    if _needs_switch(ctx, type_, storage):
        _by_switch(ctx, "destroy" if finalises else "free", type_, storage)
    elif owns_memory(ctx, type_) or (finalises and has_finaliser(ctx, type_)):
        # The standard's order: the type's subroutine, its own components, and then the same for its parent.
        place, records = designators.dereferenced(ctx, storage), lineage(ctx, type_)
        for record, parent in zip(records, [*records[1:], None], strict=True):
            if finalises:
                _call_final(ctx, record, place)
            _each_owner(ctx, record.components[len(parent.components) if parent else 0 :], place, component)


def copy_components(ctx: Context, type_: Type, storage: Storage) -> None:
    """Gives a value whose bytes were copied its own copies of the allocated components."""

    def copy(held: Type, part: Storage) -> None:
        if isinstance(part, Indirect):
            source = dereference(ctx.b, part)
            allocate_like(ctx, None, part, source)
            copy_bytes(ctx, source, dereference(ctx.b, part))
        copy_components(ctx, held, part)

    if _needs_switch(ctx, type_, storage):
        _by_switch(ctx, "copy", type_, storage)
    elif owns_memory(ctx, type_):
        _each_owner(ctx, record_of(ctx, type_).components, storage, copy)


def deep_copy(ctx: Context, type_: Type, value: Value) -> Value:
    """The same value, of the declared type, sharing no memory with the variable that it was loaded from."""
    value, type_ = scalars.declared_part(ctx, value), type_.declared
    if not owns_memory(ctx, type_):
        return value
    copy = Cell(spilled(ctx.b, value, "copy"))
    copy_components(ctx, type_, copy)
    return ctx.b.load(copy.address)


def copy_bytes(ctx: Context, source: Place, destination: Place) -> None:
    if isinstance(source, ArrayPlace) and isinstance(destination, ArrayPlace):
        arrays.copy(ctx, arrays.place_elements(ctx, source), designators.place_addresses(ctx, destination))
    else:
        assert isinstance(source, Cell) and isinstance(destination, Cell)
        scalars.store(ctx, scalars.load(ctx, source.address), destination.address)


def is_allocated(ctx: Context, indirect: Indirect) -> Value:
    return ctx.b.compare("/=", ctx.b.convert(ctx.b.box_addr(ctx.b.load(indirect.address)), ir.I64), 0)


@contextmanager
def if_allocated(ctx: Context, storage: Storage) -> Iterator[None]:
    with ExitStack() as stack:
        if isinstance(storage, Indirect):
            stack.enter_context(ctx.b.if_(is_allocated(ctx, storage)))
        yield


def allocate(
    ctx: Context,
    type_: Type | None,
    indirect: Indirect,
    lowers: Sequence[Value],
    extents: Sequence[Value],
    length: Value | None,
    mold: Value | None = None,
) -> None:
    """Without a type, the caller fills in all the bytes. What is polymorphic gets the type of `mold`."""
    b, box, hint = ctx.b, ir.pointee(indirect.address.type), f"{indirect.address.hint}.data"
    assert isinstance(box, ir.Box)
    mold = mold if isinstance(box, ir.Class) else None
    if mold:
        sizes, length = [b.element_bytes(mold), *extents], None
        data = b.allocmem(ir.Array((None,) * len(sizes), ir.I8), hint, sizes)
    elif ir.element_of(ir.pointee(box)) != ir.Char(None):
        data, length = b.allocmem(ir.pointee(box), hint, extents), None
    elif length is None:
        ctx.refuse("the length of the string is not given")
    else:
        data = b.allocmem(ir.Array((None,) * (len(extents) + 1), ir.I8), hint, [length, *extents])
    shape = b.shape(extents, lowers) if extents else None
    b.store(b.embox(b.convert(data, box.element), box, shape, length=length, mold=mold), indirect.address)
    if type_:
        default_initialise(ctx, type_, indirect)


def string_length(ctx: Context, place: Place) -> Value | None:
    if isinstance(place, Cell):
        return strings.parts(ctx, place.address).length if strings.is_string(place.address) else None
    if not isinstance(element := place.element_type, ir.Char):
        return None
    return ctx.b.element_bytes(place.base) if element.length is None else ctx.b.index(element.length)


def allocate_like(ctx: Context, type_: Type | None, indirect: Indirect, model: Place) -> None:
    lowers, extents = (model.lowers, model.extents) if isinstance(model, ArrayPlace) else ((), ())
    allocate(ctx, type_, indirect, lowers, extents, string_length(ctx, model), base_of(model))


def deallocate(ctx: Context, type_: Type, indirect: Indirect, finalises: bool = True) -> None:
    release(ctx, type_, indirect, finalises)
    ctx.b.freemem(ctx.b.box_addr(ctx.b.load(indirect.address)))
    nullify(ctx, indirect)


def deallocate_if_allocated(ctx: Context, type_: Type, indirect: Indirect, finalises: bool = True) -> None:
    with if_allocated(ctx, indirect):
        deallocate(ctx, type_, indirect, finalises)


def at_declaration(ctx: Context, variable: Variable, act: Callable[[], object]) -> None:
    """Does what the declaration implies. If that is refused, the declaration is to blame."""
    try:
        with ctx.b.retracting():
            act()
    except Unsupported as refusal:
        with ctx.b.at(declaration_of(ctx.db, variable.owner, variable.name)):
            ctx.opaque(Unsupported(ctx.b.loc, refusal.message))


def at_end(ctx: Context, variable: Variable, cleanup: ExitStack, act: Callable[[], None]) -> None:
    cleanup.callback(at_declaration, ctx, variable, act)


def unallocated(ctx: Context, variable: Variable, cleanup: ExitStack, length: Value | None) -> Indirect:
    """A new pointer or allocatable. `cleanup` closes where the variable ceases to exist."""
    contiguous = bool(variable.attributes & {"allocatable", "contiguous"})
    indirect = Indirect(ctx.b.alloca(stored_type(ctx, variable), variable.name), contiguous)
    disassociate(ctx, indirect.address, length)
    if "allocatable" in variable.attributes:
        at_end(ctx, variable, cleanup, lambda: deallocate_if_allocated(ctx, variable.type, indirect))
    return indirect


def private_allocation(ctx: Context, variable: Variable, original: Indirect, cleanup: ExitStack) -> Indirect:
    """A private copy, which is allocated if its original is."""
    copy = unallocated(ctx, variable, cleanup, kept_length(ctx, original))
    if "pointer" in variable.attributes:
        at_end(ctx, variable, cleanup, lambda: deallocate_if_allocated(ctx, variable.type, copy))
    with if_allocated(ctx, original):
        allocate_like(ctx, variable.type, copy, dereference(ctx.b, original))
    return copy


def allocate_components_like(ctx: Context, type_: Type, original: Storage, copy: Storage) -> None:
    """In a private copy, a component is allocated if the original's is."""

    def one(old: Value, new: Value) -> None:
        for component in record_of(ctx, type_).components:
            is_allocatable = "allocatable" in component.attributes
            if is_allocatable or (not component.is_indirect and owns_memory(ctx, component.type)):
                model, part = (designators.component_at(ctx, record, component) for record in (old, new))
                if isinstance(model, Indirect) and isinstance(part, Indirect):
                    with if_allocated(ctx, model):
                        allocate_like(ctx, component.type, part, dereference(ctx.b, model))
                allocate_components_like(ctx, component.type, model, part)

    if owns_memory(ctx, type_):
        if is_recursive(ctx, type_):
            ctx.refuse(f"a private copy of {type_}, which holds its own type, is not supported")
        with if_allocated(ctx, original):
            old, new = (_addresses(ctx, storage) for storage in (original, copy))
            with looping.positions(ctx, old.extents) as position:
                one(old.at(position), new.at(position))


def is_unallocated(ctx: Context, storage: Indirect) -> Value:
    return ctx.b.binary("arith.xori", is_allocated(ctx, storage), 1)


def initialise_from(
    ctx: Context, type_: Type, storage: Storage, source: Elements, action: Literal["copy", "assign"] = "copy"
) -> None:
    """Defines new objects, whose components hold nothing yet, from values of `type_`."""
    place = designators.dereferenced(ctx, storage)
    is_polymorphic = isinstance(base_of(place).type, ir.Class)
    if is_polymorphic and type_.polymorphic:
        arrays.copy(ctx, source, _addresses(ctx, place))
        _by_switch(ctx, action, type_, place)
        return
    place = polymorphic.seen_as(ctx, place, type_) if is_polymorphic else place
    copied = Elements(source.extents, lambda at: deep_copy(ctx, type_, source.at(at)))
    arrays.copy(ctx, copied, _addresses(ctx, place))


def mold_of(ctx: Context, value: Expr, source: Elements) -> Value:
    """A descriptor with the dynamic type of `value`, whose elements are `source`."""
    if value.type.polymorphic:
        return polymorphic.require_described(ctx, source.at([ctx.b.index(0)] * value.rank))
    if value.type.category != "character":
        return polymorphic.mold(ctx, value.type)
    length = strings.length(ctx, value) if value.rank else strings.parts(ctx, source.at(())).length
    return polymorphic.mold(ctx, value.type, length)


def temporary_copy(ctx: Context, value: Expr, cleanup: ExitStack) -> Place:
    """Of a value of a derived type, with its dynamic type and its components."""
    source, box = ctx.elements(value), descriptor_type(ctx, value.type, value.rank)
    copy = Indirect(ctx.b.alloca(type(box)(ir.Heap(box.element)), "copy"), contiguous=True)
    mold = mold_of(ctx, value, source) if value.type.polymorphic else None
    allocate(ctx, None, copy, (), source.extents, None, mold)
    initialise_from(ctx, value.type, copy, source)
    cleanup.callback(deallocate, ctx, value.type, copy, finalises=False)
    return dereference(ctx.b, copy)
