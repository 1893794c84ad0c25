"""Intrinsic assignment, which structure constructors and clauses need as well as the statement.

The value is stored one element at a time, straight into the target. It goes through a temporary only if
`aliasing` cannot rule out that a store changes what is still to be read, as in `a(2:n) = a(1:n-1)`, or if
components must be copied deeply. An allocatable target first gets the value's shape, length and dynamic type.
The target is finalised after the value is computed, and the result of a function after it is stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial, reduce

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements
from compiler_core.lower.expr import (
    aliasing,
    arrays,
    componentwise,
    designators,
    hoisting,
    lifetime,
    looping,
    results,
    scalars,
    strings,
)
from compiler_core.lower.expr.trees import entity_of, has_vector_subscript, is_designator, is_whole
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Register, base_of, dereference, spilled
from compiler_core.lower.types import (
    has_component_assignment,
    has_finaliser,
    is_plain,
    may_finalise,
    owns_memory,
    scalar_type,
)
from compiler_core.sema.typed import (
    Call,
    Const,
    Expr,
    StructureConstructor,
    Unary,
    Var,
    base_variable,
    returns_pointer,
)


def _unconverted(array: Expr) -> Expr:
    return array.operand if isinstance(array, Unary) and array.operator == "convert" else array


def _has_own_bounds(array: Expr) -> bool:
    return is_whole(array := _unconverted(array)) or isinstance(array, Const)


def lower_bounds(ctx: Context, array: Expr) -> Sequence[Value]:
    if _has_own_bounds(array):
        return designators.whole_array(ctx, _unconverted(array)).lowers
    return [ctx.b.index(1)] * array.rank


def _may_reallocate(ctx: Context, target: Expr, value: Expr) -> bool:
    """A target region may not change the allocation of what is mapped."""
    is_allocatable = is_whole(target) and "allocatable" in entity_of(target).attributes
    return is_allocatable and value.rank == target.rank and base_variable(target) not in ctx.mapped


def _reallocate(
    ctx: Context, target: Expr, lowers: Sequence[Value], extents: Sequence[Value], length: Value | None
) -> None:
    """Gives an allocatable the shape and length of what is about to be assigned to it."""
    b, storage = ctx.b, designators.writable_descriptor(ctx, target)
    place = dereference(b, storage)
    pairs = list(zip(place.extents, extents, strict=True)) if isinstance(place, ArrayPlace) else []
    if not entity_of(target).has_deferred_length:
        length = lifetime.kept_length(ctx, storage)
    elif length and (known := lifetime.string_length(ctx, place)):
        pairs.append((known, length))
    differences = [lifetime.is_unallocated(ctx, storage), *(b.compare("/=", *pair) for pair in pairs)]
    with b.if_(reduce(partial(b.binary, "arith.ori"), differences)):
        lifetime.deallocate_if_allocated(ctx, target.type, storage, not has_finaliser(ctx, target.type))
        lifetime.allocate(ctx, target.type.declared, storage, lowers, extents, length)


def require_assignable(ctx: Context, target: Expr, value: Expr) -> None:
    if not is_designator(target):
        ctx.refuse("an assignment to this kind of target is not supported")
    if value.rank not in (0, target.rank):
        ctx.refuse("the two sides of the assignment differ in rank")
    if isinstance(target, Var) and isinstance(ctx.storage_of(target.variable), Register):
        ctx.refuse(f"`{target.variable.name}` counts the iterations of this loop and cannot be assigned")
    if target.type.polymorphic and not (is_whole(target) and "allocatable" in entity_of(target).attributes):
        ctx.refuse("a polymorphic variable can be assigned only if it is allocatable")
    if (target.type.polymorphic or owns_memory(ctx, target.type)) and base_variable(target) in ctx.mapped:
        ctx.refuse("this assignment would reallocate components that are mapped")


def _source(
    ctx: Context, target: Expr, value: Expr, mask: Elements | None, is_held: bool, cleanup: ExitStack
) -> Elements:
    """`is_held` if storing the value could change it."""
    source, is_deep = ctx.elements(value), not is_plain(ctx, target.type)
    is_moved = isinstance(value, Call | StructureConstructor) and not returns_pointer(value)
    # Nothing else refers to the components of a function's result or of a constructor.
    if is_deep and (value.rank != target.rank or not is_moved):
        at = source.at
        source = Elements(source.extents, lambda position: lifetime.deep_copy(ctx, target.type, at(position)))
    if not target.rank:
        only = source.at(())
        return Elements((), lambda _: only)
    if not (is_deep or is_held):
        return source
    length = strings.length(ctx, value) if value.type.category == "character" else None
    source = Elements(source.extents or ctx.elements(target).extents, source.at)
    return arrays.place_elements(
        ctx, arrays.evaluated(ctx, source, scalar_type(ctx, value.type), cleanup, mask, length)
    )


def _put(ctx: Context, target: Expr, source: Elements, mask: Elements | None, is_new: bool) -> None:
    addresses = designators.scalar_or_array_addresses(ctx, target)
    with (
        looping.positions(ctx, arrays.common_extents(addresses, source)) as position,
        looping.only_if(ctx, mask, position),
    ):
        new, address = source.at(position), addresses.at(position)
        if not is_new and has_component_assignment(ctx, target.type):
            copy = Cell(spilled(ctx.b, new, "value"))
            componentwise.assign(ctx, target.type, address, copy.address)
            lifetime.release(ctx, target.type, copy, finalises=False)
            return
        if target.type.category == "derived" and not is_new:
            lifetime.release(ctx, target.type, Cell(address), not has_finaliser(ctx, target.type))
        scalars.store(ctx, new, address)


def _finalise(ctx: Context, target: Expr, mask: Elements | None) -> None:
    """As a whole, since its rank chooses the subroutine."""
    if mask or has_vector_subscript(target):
        ctx.refuse(f"{target.type} has a finaliser, so only a whole variable or a section can be assigned")
    storage = designators.storage_of(ctx, target) if is_whole(target) else None
    storage = storage or (
        designators.section(ctx, target) if target.rank else Cell(designators.address(ctx, target))
    )
    assert storage
    with lifetime.if_allocated(ctx, storage):
        lifetime.release(ctx, target.type, storage)


def _assign_polymorphic(ctx: Context, target: Expr, value: Expr) -> None:
    """The value is copied first. The target keeps its memory and bounds if it has that type and shape."""
    b, storage = ctx.b, designators.writable_descriptor(ctx, hoisting.calls(ctx, target))
    if not value.type.polymorphic and has_component_assignment(ctx, value.type):
        ctx.refuse(
            f"a component of {value.type} has a defined assignment, so it cannot be assigned polymorphically"
        )
    value, old = hoisting.calls(ctx, value), dereference(b, storage)
    source, new = ctx.elements(value), Indirect(b.alloca(ir.pointee(storage.address.type), "value"), True)
    lowers, extents = (old.lowers, old.extents) if isinstance(old, ArrayPlace) else ((), ())
    bounds = (lower_bounds(ctx, value), source.extents) if value.rank else (lowers, extents)
    lifetime.allocate(ctx, None, new, *bounds, None, lifetime.mold_of(ctx, value, source))
    lifetime.initialise_from(ctx, value.type, new, source, "assign")
    box = b.load(new.address)
    pairs = [(ask(base_of(old)), ask(box)) for ask in (b.dynamic_type, b.element_bytes)]
    tests = [b.compare("==", *pair) for pair in (*pairs, *zip(extents, bounds[1], strict=True))]
    with b.if_(reduce(partial(b.binary, "arith.andi"), tests, lifetime.is_allocated(ctx, storage))) as choice:
        lifetime.release(ctx, target.type, old)
        lifetime.copy_bytes(ctx, dereference(b, new), old)
        b.freemem(b.box_addr(box))
    with b.else_(choice):
        lifetime.deallocate_if_allocated(ctx, target.type, storage)
        b.store(box, storage.address)


def assign(
    ctx: Context, target: Expr, value: Expr, mask: Elements | None = None, is_new: bool = False
) -> None:
    """A target that `is_new` holds no value yet, so nothing is finalised and no defined assignment runs."""
    require_assignable(ctx, target, value)
    with ExitStack() as cleanup:
        if may_finalise(ctx, target.type) or value.type.polymorphic:
            value = results.held(ctx, value, cleanup)
        if target.type.polymorphic:
            _assign_polymorphic(ctx, target, value)
        else:
            _assign(ctx, target, value, mask, is_new)


def _assign(ctx: Context, target: Expr, value: Expr, mask: Elements | None, is_new: bool) -> None:
    finalises = not is_new and has_finaliser(ctx, target.type)
    if isinstance(value, Unary) and value.operator == "convert" and value.type.category == "character":
        value = value.operand  # Storing a string pads or cuts it.
    reallocates = not mask and _may_reallocate(ctx, target, value)
    is_deferred = reallocates and entity_of(target).has_deferred_length
    # An array that gets another length is freed before any element is stored.
    is_held = bool(value.rank or value.type.category == "character") and aliasing.needs_temporary(
        target, value, elementwise=not is_deferred
    )
    if aliasing.subscripts_conflict(target, target):
        target = hoisting.subscripts(ctx, target)
    elif reallocates or finalises or not value.rank:
        target = hoisting.calls(ctx, target)
    is_measured = value.type.category == "character" and value.type.length is None
    if target.rank and (is_measured or (reallocates and _has_own_bounds(value))):
        value = hoisting.calls(ctx, value)
    with ExitStack() as cleanup:
        source = _source(ctx, target, value, mask, is_held, cleanup)
        lowers = lower_bounds(ctx, value) if value.rank and reallocates else ()
        if finalises:
            _finalise(ctx, target, mask)
        if reallocates:
            length = None
            if value.type.category == "character" and value.rank:
                length = strings.length(ctx, value)
            elif value.type.category == "character":
                string = strings.parts(ctx, source.at(()))
                length, kept = (
                    string.length,
                    strings.as_value(ctx, strings.resized(ctx, string, string.length)),
                )
                source = Elements((), lambda _: kept)
            _reallocate(ctx, target, lowers, source.extents, length)
        _put(ctx, target, source, mask, is_new)
