"""How an actual argument reaches its dummy: by value, by address or with a descriptor.

An expression is evaluated into a temporary. An array that may have gaps, passed to a dummy that must be
contiguous, is tested at run time and copied only if it has them. The copy back goes on `cleanup`, which
closes after the call.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.expr import (
    arrays,
    assumed_rank,
    designators,
    hoisting,
    lifetime,
    pointers,
    polymorphic,
    results,
    scalars,
    strings,
)
from compiler_core.lower.expr.trees import (
    Perhaps,
    is_elemental,
    is_whole,
)
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Place,
    assumed_shape_type,
    base_of,
    contiguous_array,
    described_array,
    descriptor,
    element_address,
    has_gaps,
    has_static_elements,
    spilled,
    with_words,
)
from compiler_core.lower.types import (
    descriptor_type,
    is_passed_by_value,
    parameter_type,
    scalar_type,
    size_of,
)
from compiler_core.sema.calls import accepts
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Call, Expr, Index, has_assumed_rank, is_null, named_entity
from compiler_core.sema.types import PROCEDURE, Type


def evaluated(ctx: Context, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    if actual.type.polymorphic:
        copy = lifetime.temporary_copy(ctx, actual, cleanup)
        assert isinstance(copy, ArrayPlace)
        return copy
    element = scalar_type(ctx, actual.type)
    if element == ir.Char(None):
        return hoisting.snapshot(ctx, actual)
    return arrays.evaluated(ctx, ctx.elements(actual), element, cleanup)


def _if_present(ctx: Context, variable: Variable, value: Value) -> Value:
    is_present = ctx.presence.get(variable)
    return ctx.b.select(is_present, value, ctx.b.absent(value.type)) if is_present else value


def host_variable(ctx: Context, variable: Variable) -> Value:
    if ctx.in_target:
        ctx.refuse(f"this internal procedure uses its host's `{variable.name}`; pass it as an argument")
    type_ = convention.capture_type(ctx, variable)
    match replace(ctx, storage=ctx.originals).storage_of(variable):
        case ArrayPlace() as place:
            return _if_present(ctx, variable, descriptor(ctx.b, place))
        case Cell(address) | Indirect(address):
            return _if_present(ctx, variable, ctx.b.convert(address, type_))
    ctx.refuse(f"`{variable.name}` cannot be passed to an internal procedure")


def presence(ctx: Context, dummy: Variable, actual: Expr) -> Value | None:
    """Whether an optional dummy gets an argument, where only the run can tell."""
    if isinstance(actual, Perhaps):
        return actual.is_present
    entity = named_entity(actual)
    if entity is None or "optional" not in dummy.attributes:
        return None
    if entity.is_indirect and not dummy.is_indirect:
        storage = designators.storage_of(ctx, actual)
        assert isinstance(storage, Indirect)
        return lifetime.is_allocated(ctx, storage)
    return ctx.presence_of(entity) if "optional" in entity.attributes else None


def passed(
    ctx: Context, dummy: Variable, actual: Expr | None, cleanup: ExitStack, unchecked: str = ""
) -> Value:
    """`unchecked` names the procedure if a compiler would not see its dummies, and so take any buffer."""
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    if actual is None or (is_null(actual) and not dummy.attributes & {"pointer", "allocatable"}):
        return b.absent(type_)
    if named_entity(actual):  # It is read for its address, and for whether it is there.
        actual = hoisting.calls(ctx, actual)
    if PROCEDURE in (dummy.type, actual.type):
        value = _procedure(ctx, dummy, actual, type_)
    elif _fits(ctx, dummy, actual):
        value = _given(ctx, dummy, results.held(ctx, actual, cleanup), cleanup)
    elif unchecked and _is_buffer(dummy) and not has_assumed_rank(actual):
        wanted, given = _shown(dummy.type, dummy.rank), _shown(actual.type, actual.rank)
        ctx.warn(f"`{unchecked}` takes {wanted} as `{dummy.name}`, but gets {given}")
        value = _buffer(ctx, dummy, actual, cleanup)
    else:
        ctx.refuse(f"the argument for `{dummy.name}` does not have its type and rank")
    is_present = presence(ctx, dummy, actual)
    return b.select(is_present, value, b.absent(type_)) if is_present else value


def _fits(ctx: Context, dummy: Variable, actual: Expr) -> bool:
    starts_sequence = (
        actual.rank
        or isinstance(actual, Index)
        or actual.type.category == "character"
        or dummy.type.is_unlimited
    )
    is_sequence = dummy.form in ("explicit", "assumed-size") and dummy.rank and starts_sequence
    has_rank = dummy.form == "assumed-rank" or (
        (dummy.rank == actual.rank or is_sequence) and not has_assumed_rank(actual)
    )
    return is_null(actual) or (accepts(ctx.typer, dummy.type, actual.type) and bool(has_rank))


def _shown(type_: Type, rank: int) -> str:
    return f"an array of {type_}" if rank else f"a scalar {type_}"


def _is_buffer(dummy: Variable) -> bool:
    """Whether an implicit interface can pass it: all that it needs is an address."""
    is_address = dummy.form in ("explicit", "assumed-size") and not dummy.type.polymorphic
    return is_address and not dummy.is_indirect and "value" not in dummy.attributes


def _buffer(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    """The argument's memory, whatever it holds."""
    b, type_, place = ctx.b, parameter_type(ctx, dummy), _in_memory(ctx, dummy, actual, cleanup)
    first = place.address if isinstance(place, Cell) else element_address(b, place, place.lowers)
    if not isinstance(type_, ir.Box):
        return b.convert(first, type_)
    if not strings.is_string(first):
        ctx.refuse(f"`{dummy.name}` takes its length from its argument, which is not a string")
    return strings.descriptor(ctx, strings.parts(ctx, first))


def _procedure(ctx: Context, dummy: Variable, actual: Expr, type_: ir.Type) -> Value:
    """A dummy that is called may have no declaration as a procedure. Its address then stands for one."""
    b, entity = ctx.b, named_entity(actual)
    if not isinstance(type_, ir.Address) or dummy.rank or actual.rank or dummy.is_indirect:
        ctx.refuse(f"only one of `{dummy.name}` and its argument is a procedure")
    if actual.type != PROCEDURE and not is_null(actual):
        if not (entity and "dummy" in entity.attributes):
            ctx.refuse(f"the argument for `{dummy.name}` is not a procedure")
        return b.convert(designators.address(ctx, actual), type_)
    if "pointer" in dummy.attributes and entity and "pointer" in entity.attributes:
        return designators.address(ctx, actual)
    code = ctx.value(ctx.typer.converted(actual, PROCEDURE))
    return spilled(b, code, "procedure") if "pointer" in dummy.attributes else b.convert(code, type_)


def _descriptor_argument(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    b, entity, box = ctx.b, named_entity(actual), ir.pointee(parameter_type(ctx, dummy))
    assert isinstance(box, ir.Box)
    is_alike = bool(entity and entity.attributes & dummy.attributes & {"pointer", "allocatable"})
    is_alike = is_alike and (actual.type.record, actual.type.polymorphic) == (
        dummy.type.record,
        dummy.type.polymorphic,
    )
    if is_null(actual) or ("pointer" in dummy.attributes and not is_alike):
        held = ir.element_of(ir.pointee(box))
        ranked = type(box)(ir.Ptr(ir.Array((None,) * actual.rank, held) if actual.rank else held))
        given = pointers.describe(ctx, actual, ranked if dummy.form == "assumed-rank" else box)
        return spilled(b, b.convert(given, box))
    storage = designators.storage_of(ctx, actual)
    may_change = isinstance(storage, Indirect) and storage.target and "intent(in)" not in dummy.attributes
    if not isinstance(storage, Indirect) or may_change or not is_alike:
        ctx.refuse(f"this argument for the pointer or allocatable `{dummy.name}` is not supported")
    if dummy.form == "assumed-rank" and {"allocatable", "intent(out)"} <= dummy.attributes:
        if has_assumed_rank(actual):
            ctx.refuse(
                f"passing assumed rank to the `intent(out)` allocatable `{dummy.name}` is not supported"
            )
        lifetime.deallocate_if_allocated(ctx, actual.type, storage)
    if storage.address.type == ir.Ref(box):
        return storage.address
    if actual.type.length is not None:
        # A static variable's descriptor starts as zeros, and the dummy may take its length from it.
        with b.if_(lifetime.is_unallocated(ctx, storage)):
            lifetime.nullify(ctx, storage)
    if dummy.form == "assumed-rank":
        return assumed_rank.retyped(ctx, storage, box, cleanup).address
    # Only one of them has a constant length, which a descriptor that was never set does not hold.
    if actual.type.length:
        with b.if_(b.binary("arith.xori", lifetime.is_allocated(ctx, storage), 1)):
            lifetime.disassociate(ctx, storage.address)
    return b.convert(storage.address, ir.Ref(box))


def _in_memory(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Place:
    if not actual.rank:
        return Cell(designators.address(ctx, actual))
    place = _array_in_memory(ctx, dummy, actual, cleanup)
    if actual.type.polymorphic and not (dummy.type.polymorphic or dummy.type.is_unlimited):
        seen = polymorphic.seen_as(ctx, place, actual.type.declared)
        assert isinstance(seen, ArrayPlace)
        place = seen
    elif _is_sequence(actual):
        return place
    may_have_gaps = dummy.form in ("assumed-shape", "assumed-rank") and "contiguous" not in dummy.attributes
    if place.is_contiguous or may_have_gaps:
        return place
    return _packed(ctx, place, "intent(in)" not in dummy.attributes, cleanup)


def _is_sequence(actual: Expr) -> bool:
    """Whether it has no gaps even if it has a descriptor. An assumed size could not be copied."""
    entity = named_entity(actual)
    return entity is not None and is_whole(actual) and entity.form in ("explicit", "assumed-size")


def _described(ctx: Context, type_: Type, place: Place, like: Type) -> Value:
    """A descriptor of the place's own rank, for a dummy of the type `like`."""
    b, rank = ctx.b, len(place.extents) if isinstance(place, ArrayPlace) else 0
    box = descriptor_type(ctx, like, rank)
    if isinstance(box, ir.Class):
        return polymorphic.described(ctx, type_, place, box)
    if isinstance(place, ArrayPlace):
        return descriptor(b, place, box)
    if strings.is_string(place.address):
        return b.convert(strings.descriptor(ctx, strings.parts(ctx, place.address)), box)
    is_described = isinstance(place.address.type, ir.Box)
    return b.convert(
        (b.rebox if is_described else b.embox)(place.address, ir.Box(ir.pointee(place.address.type))), box
    )


def _of_any_rank(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    b, type_, entity = ctx.b, parameter_type(ctx, dummy), named_entity(actual)
    if has_assumed_rank(actual):
        if (
            entity
            and "contiguous" in dummy.attributes - entity.attributes
            and "allocatable" not in entity.attributes
        ):
            ctx.refuse(f"passing assumed rank to the contiguous `{dummy.name}` is not supported")
        if dummy.type.polymorphic and not actual.type.polymorphic:
            polymorphic.note_dynamic_type(ctx, actual.type)
        return b.convert(designators.address(ctx, actual), type_)
    box = b.convert(_described(ctx, actual.type, _in_memory(ctx, dummy, actual, cleanup), dummy.type), type_)
    is_assumed_size = entity and entity.form == "assumed-size"
    # Three words of header, then a lower bound, an extent and a stride for each dimension.
    return with_words(b, box, {3 * actual.rank + 1: b.index(-1)}) if is_assumed_size else box


def _given(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> Value:
    b, type_ = ctx.b, parameter_type(ctx, dummy)
    if dummy.is_indirect:
        return _descriptor_argument(ctx, dummy, actual, cleanup)
    if dummy.form == "assumed-rank":
        return _of_any_rank(ctx, dummy, actual, cleanup)
    if is_passed_by_value(dummy):
        value = scalars.declared_part(ctx, ctx.value(actual))
        return (
            b.load(b.convert(strings.parts(ctx, value).address, ir.Ref(type_)))
            if strings.is_string(value)
            else b.convert(value, type_)
        )
    place = _in_memory(ctx, dummy, actual, cleanup)
    if not isinstance(type_, ir.Box):
        return b.convert(base_of(place), type_)
    if isinstance(place, ArrayPlace) and dummy.form != "assumed-shape":
        place = Cell(element_address(b, place, place.lowers))
    return _described(ctx, actual.type, place, dummy.type)


def _array_in_memory(ctx: Context, dummy: Variable, actual: Expr, cleanup: ExitStack) -> ArrayPlace:
    if isinstance(actual, Call) and not is_elemental(actual):
        return ctx.array_place(actual)
    if place := designators.section(ctx, actual):
        return place
    return evaluated(ctx, actual, cleanup)


def _packed(ctx: Context, place: ArrayPlace, copy_back: bool, cleanup: ExitStack) -> ArrayPlace:
    """The array itself if it has no gaps, as other threads may be using it; otherwise a copy."""
    b, array, is_static = (
        ctx.b,
        ir.Array((None,) * len(place.extents), place.element_type),
        has_static_elements(place.base),
    )
    size = b.index(size_of(ctx, place.element_type)) if is_static else b.element_bytes(place.base)
    is_copied = has_gaps(b, place, size)

    def at(data: Value) -> ArrayPlace:
        if is_static:
            return contiguous_array(b, data, place.extents)
        box = assumed_shape_type(place)
        mold, length = (place.base, None) if isinstance(box, ir.Class) else (None, size)
        described = b.embox(data, box, b.shape(place.extents), length=length, mold=mold)
        return described_array(b, described, [b.index(1)] * len(place.extents), False, "packed")

    with b.if_(is_copied, [ir.Ref(array)]) as choice:
        room = b.allocmem(ir.Array((None,), ir.I8), "packed", [arrays.size(ctx, [size, *place.extents])])
        room = b.convert(room, ir.Ref(array))
        arrays.copy(ctx, arrays.place_elements(ctx, place), designators.place_addresses(ctx, at(room)))
        b.result(room)
    with b.else_(choice):
        b.result(b.convert(b.box_addr(place.base), ir.Ref(array)))
    packed = at(choice.result)

    @cleanup.callback
    def unpack() -> None:
        with b.if_(is_copied):
            if copy_back:
                arrays.copy(ctx, arrays.place_elements(ctx, packed), designators.place_addresses(ctx, place))
            b.freemem(choice.result)

    return packed
