"""What a variable needs when it comes to exist, when it is copied, and when it ceases to exist.

That is default initialisation, deep copies of allocatable components, and deallocation. No runtime library
walks a type: the code for each component is emitted in place, so it also runs on a device. What must happen
at the end of a scope is pushed on an `ExitStack`, called `cleanup`, which the scope closes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import arrays, designators, looping, scalars, strings
from compiler_core.lower.expr.trees import Addressed
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Place, Storage, dereference, spilled
from compiler_core.lower.types import owns_memory, record_of, require_ordinary, stored_type
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, Field, is_null
from compiler_core.sema.types import Type


def needs_initialising(ctx: Context, type_: Type) -> bool:
    """Whether a new value has default components, or allocatable ones that must start unallocated."""
    components = record_of(ctx, type_).components if type_.category == "derived" else ()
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


def _each_address(ctx: Context, storage: Storage, act: Callable[[Value], None]) -> None:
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


def default_initialise(ctx: Context, type_: Type, storage: Storage) -> None:
    def one(address: Value) -> None:
        for component in record_of(ctx, type_).components:
            part = designators.component_at(ctx, address, component)
            if isinstance(part, Indirect):
                if component.initial and not is_null(component.initial):
                    ctx.refuse(f"the initial target of `{component.name}` is not supported")
                disassociate(ctx, part.address)
            elif component.initial:
                field = Field(component.type, component.rank, Addressed(type_, 0, address), component)
                initialise_from(ctx, field, component.initial)
            else:
                default_initialise(ctx, component.type, part)

    if needs_initialising(ctx, type_):
        _each_address(ctx, storage, one)


def _each_allocation(
    ctx: Context, type_: Type, storage: Storage, act: Callable[[Variable, Indirect], None]
) -> None:
    """For each allocated component that is not inside another."""

    def one(address: Value) -> None:
        for component in record_of(ctx, type_).components:
            if "allocatable" in component.attributes:
                part = designators.component_at(ctx, address, component)
                assert isinstance(part, Indirect)
                with if_allocated(ctx, part):
                    act(component, part)
            elif not component.is_indirect and owns_memory(ctx, component.type):
                _each_allocation(ctx, component.type, designators.component_at(ctx, address, component), act)

    if owns_memory(ctx, type_):
        _each_address(ctx, storage, one)


def release(ctx: Context, type_: Type, storage: Storage) -> None:
    """Deallocates the components."""
    require_ordinary(ctx, type_)
    _each_allocation(ctx, type_, storage, lambda component, part: deallocate(ctx, component.type, part))


def copy_components(ctx: Context, type_: Type, storage: Storage) -> None:
    """Gives a value whose bytes were copied its own copies of the allocated components."""
    require_ordinary(ctx, type_)

    def copy(component: Variable, part: Indirect) -> None:
        source = dereference(ctx.b, part)
        allocate_like(ctx, None, part, source)
        copy_bytes(ctx, source, dereference(ctx.b, part))
        copy_components(ctx, component.type, part)

    _each_allocation(ctx, type_, storage, copy)


def deep_copy(ctx: Context, type_: Type, value: Value) -> Value:
    """The same value, sharing no memory with the variable that it was loaded from."""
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
) -> None:
    """Without a type, the caller fills in all the bytes."""
    b, box, hint = ctx.b, ir.pointee(indirect.address.type), f"{indirect.address.hint}.data"
    assert isinstance(box, ir.Box)
    if ir.element_of(ir.pointee(box)) != ir.Char(None):
        data, length = b.allocmem(ir.pointee(box), hint, extents), None
    elif length is None:
        ctx.refuse("the length of the string is not given")
    else:
        data = b.allocmem(ir.Array((None,) * (len(extents) + 1), ir.I8), hint, [length, *extents])
    shape = b.shape(extents, lowers) if extents else None
    b.store(b.embox(b.convert(data, box.element), box, shape, length=length), indirect.address)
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
    allocate(ctx, type_, indirect, lowers, extents, string_length(ctx, model))


def deallocate(ctx: Context, type_: Type, indirect: Indirect) -> None:
    release(ctx, type_.declared, indirect)
    ctx.b.freemem(ctx.b.box_addr(ctx.b.load(indirect.address)))
    nullify(ctx, indirect)


def deallocate_if_allocated(ctx: Context, type_: Type, indirect: Indirect) -> None:
    with if_allocated(ctx, indirect):
        deallocate(ctx, type_, indirect)


def at_end(ctx: Context, variable: Variable, cleanup: ExitStack | None, act: Callable[[], None]) -> None:
    if cleanup is None:
        ctx.refuse(f"`{variable.name}` would have to be deallocated by a branch, which is not supported")
    cleanup.callback(ctx.attempt, act)


def unallocated(
    ctx: Context, variable: Variable, cleanup: ExitStack | None, length: Value | None
) -> Indirect:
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
        require_ordinary(ctx, type_)
        with if_allocated(ctx, original):
            old, new = (_addresses(ctx, storage) for storage in (original, copy))
            with looping.positions(ctx, old.extents) as position:
                one(old.at(position), new.at(position))


def is_unallocated(ctx: Context, storage: Indirect) -> Value:
    return ctx.b.binary("arith.xori", is_allocated(ctx, storage), 1)


def initialise_from(ctx: Context, target: Expr, value: Expr) -> None:
    """Defines a new variable, whose components hold nothing yet."""
    source = ctx.elements(value)
    copied = Elements(source.extents, lambda at: deep_copy(ctx, target.type, source.at(at)))
    arrays.copy(ctx, copied, designators.scalar_or_array_addresses(ctx, target))
