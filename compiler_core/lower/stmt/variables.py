"""Gives storage to dummies and local variables, on entry to their scope.

Every variable is bound, used or not, and `ir/passes/cleanup.py` removes the excess. A declaration that is
refused makes its variable `Unavailable`, which costs nothing until a statement uses it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, declarations, designators, lifetime, strings
from compiler_core.lower.expr.declarations import Bounds
from compiler_core.lower.stmt import statics
from compiler_core.lower.storage import ArrayPlace, Cell, Indirect, Storage, Unavailable, is_global, spilled
from compiler_core.lower.types import (
    has_descriptor,
    has_finaliser,
    is_passed_by_value,
    is_plain,
    owns_memory,
    stored_type,
)
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import bound_variables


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
                    declarations.require_supported(inner, variable)
                    storage[variable] = make(inner, variable)
            except Unsupported as refusal:
                storage[variable] = Unavailable(refusal.message)

    for variable in list(pending):
        bind(variable)
    return inner


def _declared_length(ctx: Context, variable: Variable) -> Value | None:
    return ctx.b.binary("arith.maxsi", ctx.index(variable.length), 0) if variable.length else None


def _strings_at(ctx: Context, variable: Variable, first: strings.Text, bounds: Bounds) -> Storage:
    type_ = stored_type(ctx, variable)
    assert isinstance(type_, ir.Box)
    shape = ctx.b.shape(bounds[1]) if variable.rank else None
    box = ctx.b.embox(ctx.b.convert(first.address, ir.Ref(type_.element)), type_, shape, length=first.length)
    return declarations.stored_at(ctx, variable, box, bounds)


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


def _ends_with_scope(ctx: Context, variable: Variable, storage: Storage, cleanup: ExitStack) -> None:
    if variable.type.category == "derived" and not is_plain(ctx, variable.type):
        lifetime.at_end(ctx, variable, cleanup, partial(lifetime.release, ctx, variable.type, storage))


def dummy(ctx: Context, variable: Variable, argument: Value, cleanup: ExitStack) -> Storage:
    if is_passed_by_value(variable):
        cell = Cell(spilled(ctx.b, argument))
        if owns_memory(ctx, variable.type):
            lifetime.copy_components(ctx, variable.type, cell)
            cleanup.callback(lifetime.release, ctx, variable.type, cell, finalises=False)
        return cell
    if "optional" in variable.attributes and has_descriptor(variable):
        argument = present_or_empty(ctx, argument, ctx.presence_of(variable))
    if argument.type == ir.Box(ir.Char(None)):
        given = strings.parts(ctx, argument)
        first = given._replace(length=_declared_length(ctx, variable) or given.length)
        storage = _strings_at(ctx, variable, first, declarations.declared_bounds(ctx, variable))
    elif variable.type.polymorphic and variable.rank and variable.form in ("explicit", "assumed-size"):
        type_, bounds = stored_type(ctx, variable), declarations.declared_bounds(ctx, variable)
        assert isinstance(type_, ir.Box)
        data = ctx.b.convert(argument, ir.Ref(type_.element))
        storage = declarations.stored_at(
            ctx, variable, ctx.b.embox(data, type_, ctx.b.shape(bounds[1]), mold=argument), bounds
        )
    else:
        storage = declarations.stored_at(ctx, variable, argument)
    is_reset = "allocatable" in variable.attributes or variable.type.category == "derived"
    if "intent(out)" in variable.attributes and "pointer" not in variable.attributes and is_reset:
        lifetime.at_declaration(ctx, variable, partial(_reset, ctx, variable, storage))
    return _own_copy(ctx, variable, storage, cleanup) if "value" in variable.attributes else storage


def local_like(ctx: Context, variable: Variable, model: Cell | ArrayPlace, cleanup: ExitStack) -> Storage:
    if variable.form in ("assumed-size", "assumed-rank"):
        ctx.refuse(f"`{variable.name}` has no known size, so it cannot be copied")
    if variable.type.polymorphic:
        copy = lifetime.unallocated(
            ctx, replace(variable, attributes=frozenset({"allocatable"})), cleanup, None
        )
        lifetime.allocate_like(ctx, variable.type, copy, model)
        return designators.dereferenced(ctx, copy)
    bounds = (model.lowers, model.extents) if isinstance(model, ArrayPlace) else None
    return local(ctx, replace(variable, form="explicit"), bounds, cleanup, lifetime.string_length(ctx, model))


def _own_copy(ctx: Context, variable: Variable, given: Storage, cleanup: ExitStack) -> Storage:
    assert isinstance(given, Cell | ArrayPlace)
    if has_finaliser(ctx, variable.type):
        ctx.refuse(f"`{variable.name}` has `value` and a finaliser, which is not supported")
    copy = designators.dereferenced(ctx, local_like(ctx, variable, given, cleanup))
    with ctx.b.if_(ctx.presence.get(variable) or ctx.b.number(1, ir.I1)):
        lifetime.copy_bytes(ctx, given, copy)
        lifetime.copy_components(ctx, variable.type, copy)
    return copy


def _reset(ctx: Context, variable: Variable, storage: Storage) -> None:
    """What `intent(out)` does on entry. The caller deallocates what has assumed rank."""
    if variable.form == "assumed-rank":
        if not variable.is_indirect and (
            not is_plain(ctx, variable.type) or lifetime.needs_initialising(ctx, variable.type)
        ):
            ctx.refuse(f"`{variable.name}` has assumed rank, so `intent(out)` cannot reset its components")
        return
    with ExitStack() as stack:
        if variable in ctx.presence:
            stack.enter_context(ctx.b.if_(ctx.presence[variable]))
        if isinstance(storage, Indirect):
            lifetime.deallocate_if_allocated(ctx, variable.type, storage)
        else:
            lifetime.release(ctx, variable.type, storage)
            lifetime.default_initialise(ctx, variable.type, storage)


def local(
    ctx: Context,
    variable: Variable,
    bounds: Bounds | None,
    cleanup: ExitStack,
    length: Value | None = None,
) -> Storage:
    """`cleanup` closes where the variable ceases to exist."""
    if variable.is_indirect:
        return lifetime.unallocated(ctx, variable, cleanup, length or _declared_length(ctx, variable))
    type_, bounds = stored_type(ctx, variable), bounds or declarations.declared_bounds(ctx, variable)
    if variable.type.polymorphic or variable.form == "assumed-rank":
        ctx.refuse(f"`{variable.name}` would have to be a dummy, a pointer or allocatable")
    if isinstance(type_, ir.Box):
        length = (
            length
            or _declared_length(ctx, variable)
            or ctx.refuse(f"the length of `{variable.name}` is unknown")
        )
        room = strings.buffer(ctx, arrays.size(ctx, [length, *bounds[1]]), variable.name)
        return _strings_at(ctx, variable, room._replace(length=length), bounds)
    extents = () if ir.has_static_size(type_) else bounds[1]
    storage = declarations.stored_at(ctx, variable, ctx.b.alloca(type_, variable.name, extents), bounds)
    lifetime.default_initialise(ctx, variable.type, storage)
    _ends_with_scope(ctx, variable, storage, cleanup)
    return storage


def own(cleanup: ExitStack, ctx: Context, variable: Variable) -> Storage:
    if "equivalence" in variable.attributes and not statics.area_of(ctx, variable).is_static:
        return statics.in_local_area(ctx, variable)
    if is_global(variable) or "equivalence" in variable.attributes:
        return statics.global_(ctx, variable)
    if "threadprivate" in variable.attributes:
        ctx.refuse(f"`{variable.name}` is threadprivate, so it needs `save`")
    # What a result holds goes to the caller.
    return local(ctx, variable, None, ExitStack() if "result" in variable.attributes else cleanup)
