"""Gives storage to dummies and local variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, lifetime, strings
from compiler_core.lower.stmt import statics
from compiler_core.lower.storage import (
    ArrayPlace,
    Cell,
    Indirect,
    Storage,
    Unavailable,
    contiguous_array,
    described_array,
    extent_between,
    spilled,
)
from compiler_core.lower.types import (
    has_descriptor,
    is_passed_by_value,
    owns_memory,
    require_ordinary,
    require_plain,
    stored_type,
)
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import bound_variables

_UNSUPPORTED_ATTRIBUTES = (
    "equivalence",
    "cray pointee",
    "codimension",
    "threadprivate",
    "volatile",
    "device",
    "managed",
    "constant",
    "shared",
    "rank",
)

Bounds = tuple[Sequence[Value], Sequence[Value]]
"""Lower bounds and extents."""


def is_global(variable: Variable) -> bool:
    """A bare `save` does not reach automatic arrays."""
    return variable.is_static and next(bound_variables(variable), None) is None


def require_supported(ctx: Context, variable: Variable) -> None:
    for attribute in _UNSUPPORTED_ATTRIBUTES:
        if attribute in variable.attributes:
            ctx.refuse(f"`{variable.name}` has the attribute `{attribute}`, which is not supported")


def bind_all(
    ctx: Context, variables: Iterable[Variable], make: Callable[[Context, Variable], Storage]
) -> Context:
    """Binds each variable after those that its bounds use. A refusal waits until the variable is used."""
    storage = dict(ctx.storage)
    inner = replace(ctx, storage=storage)
    pending = dict.fromkeys(variables)

    def bind(variable: Variable) -> None:
        if variable in pending:
            del pending[variable]
            for needed in bound_variables(variable):
                bind(needed)
            try:
                with ctx.b.retracting():
                    require_supported(inner, variable)
                    storage[variable] = make(inner, variable)
            except Unsupported as refusal:
                storage[variable] = Unavailable(refusal.message)

    for variable in list(pending):
        bind(variable)
    return inner


def declared_bounds(ctx: Context, variable: Variable) -> Bounds:
    """An extent that the declaration leaves open is given as zero."""
    lowers, extents = [], []
    for number, bounds in enumerate(variable.dims, 1):
        lower = expressions.index(ctx, bounds.lower) if bounds.lower else ctx.b.index(1)
        extent = (
            extent_between(ctx.b, lower, expressions.index(ctx, bounds.upper))
            if bounds.upper
            else ctx.b.index(0)
        )
        if extent.constant is None:
            extent.hint = f"{variable.name}.extent{number}"
        lowers.append(lower)
        extents.append(extent)
    return lowers, extents


def stored_at(ctx: Context, variable: Variable, address: Value, bounds: Bounds | None = None) -> Storage:
    """The storage of a variable, given its descriptor or the address of its data or descriptor."""
    # The elements of a polymorphic array may be larger than those of its declared type.
    is_dense = "contiguous" in variable.attributes and not variable.type.polymorphic
    contiguous = is_dense or "allocatable" in variable.attributes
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


def _declared_length(ctx: Context, variable: Variable) -> Value | None:
    return (
        ctx.b.binary("arith.maxsi", expressions.index(ctx, variable.length), 0) if variable.length else None
    )


def _strings_at(ctx: Context, variable: Variable, first: strings.Text, bounds: Bounds) -> Storage:
    type_ = stored_type(ctx, variable)
    assert isinstance(type_, ir.Box)
    shape = ctx.b.shape(bounds[1]) if variable.rank else None
    box = ctx.b.embox(ctx.b.convert(first.address, ir.Ref(type_.element)), type_, shape, length=first.length)
    return stored_at(ctx, variable, box, bounds)


def present_or_empty(ctx: Context, argument: Value, is_present: Value) -> Value:
    """An absent descriptor cannot be read, so one of no elements takes its place."""
    b, type_ = ctx.b, argument.type
    with b.if_(is_present, [type_]) as choice:
        b.result(argument)
    with b.else_(choice):
        if isinstance(type_, ir.Box):
            b.result(b.empty_box(type_))
        else:
            address = b.alloca(ir.pointee(type_), "absent")
            lifetime.disassociate(ctx, address)
            b.result(address)
    choice.result.hint = argument.hint
    return choice.result


def dummy(ctx: Context, variable: Variable, argument: Value) -> Storage:
    if "value" in variable.attributes:
        require_plain(ctx, variable.type, "`value`")
    if is_passed_by_value(variable):
        return Cell(spilled(ctx.b, argument))
    if "optional" in variable.attributes and has_descriptor(variable):
        argument = present_or_empty(ctx, argument, ctx.presence_of(variable))
    if argument.type == ir.Box(ir.Char(None)):
        given = strings.parts(ctx, argument)
        first = given._replace(length=_declared_length(ctx, variable) or given.length)
        storage = _strings_at(ctx, variable, first, declared_bounds(ctx, variable))
    else:
        storage = stored_at(ctx, variable, argument)
    is_reset = "allocatable" in variable.attributes or variable.type.category == "derived"
    if "intent(out)" in variable.attributes and "pointer" not in variable.attributes and is_reset:
        ctx.attempt(partial(_reset, ctx, variable, storage))
    return _own_copy(ctx, variable, storage) if "value" in variable.attributes else storage


def local_like(
    ctx: Context, variable: Variable, model: Cell | ArrayPlace, cleanup: ExitStack | None
) -> Storage:
    if variable.form == "assumed-size" or variable.type.polymorphic:
        ctx.refuse(f"`{variable.name}` has no known size, so it cannot be copied")
    bounds = (model.lowers, model.extents) if isinstance(model, ArrayPlace) else None
    return local(ctx, replace(variable, form="explicit"), bounds, cleanup, lifetime.string_length(ctx, model))


def _own_copy(ctx: Context, variable: Variable, given: Storage) -> Storage:
    assert isinstance(given, Cell | ArrayPlace)
    copy = local_like(ctx, variable, given, None)
    with ctx.b.if_(ctx.presence.get(variable) or ctx.b.number(1, ir.I1)):
        lifetime.copy_bytes(ctx, given, designators.followed(ctx, copy))
    return copy


def _reset(ctx: Context, variable: Variable, storage: Storage) -> None:
    """What `intent(out)` does on entry."""
    if variable.type.polymorphic and not variable.is_indirect:
        ctx.refuse(f"`{variable.name}` is polymorphic and has `intent(out)`, which is not supported")
    with ExitStack() as stack:
        if variable in ctx.presence:
            stack.enter_context(ctx.b.if_(ctx.presence[variable]))
        if isinstance(storage, Indirect):
            lifetime.deallocate_if_allocated(ctx, variable.type, storage)
        else:
            lifetime.release(ctx, variable.type, storage)
            lifetime.set_up(ctx, variable.type, storage)


def local(
    ctx: Context,
    variable: Variable,
    bounds: Bounds | None = None,
    cleanup: ExitStack | None = None,
    length: Value | None = None,
) -> Storage:
    """`cleanup` closes where the variable ceases to exist."""
    if variable.is_indirect:
        return lifetime.unallocated(ctx, variable, cleanup, length or _declared_length(ctx, variable))
    type_, bounds = stored_type(ctx, variable), bounds or declared_bounds(ctx, variable)
    if isinstance(type_, ir.Box):
        length = (
            length
            or _declared_length(ctx, variable)
            or ctx.refuse(f"the length of `{variable.name}` is unknown")
        )
        room = strings.room(ctx, arrays.size(ctx, [length, *bounds[1]]), variable.name)
        return _strings_at(ctx, variable, room._replace(length=length), bounds)
    extents = () if ir.has_static_size(type_) else bounds[1]
    storage = stored_at(ctx, variable, ctx.b.alloca(type_, variable.name, extents), bounds)
    lifetime.set_up(ctx, variable.type, storage)
    if variable.type.category == "derived" and not ctx.attempt(partial(_is_plain, ctx, variable)):
        lifetime.at_end(ctx, variable, cleanup, partial(lifetime.release, ctx, variable.type, storage))
    return storage


def _is_plain(ctx: Context, variable: Variable) -> bool:
    require_ordinary(ctx, variable.type)
    return not owns_memory(ctx, variable.type)


def own(cleanup: ExitStack | None, ctx: Context, variable: Variable) -> Storage:
    if is_global(variable):
        return statics.global_(ctx, variable)
    # What a result holds goes to the caller.
    return local(ctx, variable, None, ExitStack() if "result" in variable.attributes else cleanup)
