"""Gives storage to dummies, locals and globals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower import expressions, lifetime
from compiler_core.lower.context import Context
from compiler_core.lower.names import entity_symbol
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
from compiler_core.lower.types import require_plain, stored_type
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Const, constant_shape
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
    """The storage of a variable whose data or descriptor is at `address`."""
    if variable.is_indirect:
        return Indirect(address, bool(variable.attributes & {"allocatable", "contiguous"}))
    if not variable.rank:
        return Cell(address)
    lowers, extents = bounds or declared_bounds(ctx, variable)
    if variable.form != "assumed-shape":
        return contiguous_array(ctx.b, address, extents, lowers)
    box = address if isinstance(address.type, ir.Box) else ctx.b.load(address, f"{variable.name}.box")
    return described_array(ctx.b, box, lowers, "contiguous" in variable.attributes, variable.name)


def _present_or_empty(ctx: Context, argument: Value, is_present: Value) -> Value:
    """An absent descriptor cannot be read, so one of no elements takes its place."""
    b, type_ = ctx.b, argument.type
    with b.if_(is_present, [type_]) as choice:
        b.result(argument)
    with b.else_(choice):
        if isinstance(type_, ir.Box):
            empty = b.shape([0] * ir.rank_of(type_.element))
            b.result(b.embox(b.zero(ir.Ref(type_.element)), type_, empty))
        else:
            address = b.alloca(ir.pointee(type_), "absent")
            lifetime.disassociate(ctx, address)
            b.result(address)
    choice.result.hint = argument.hint
    return choice.result


def dummy(ctx: Context, variable: Variable, argument: Value) -> Storage:
    if "value" in variable.attributes:
        return Cell(spilled(ctx.b, argument))
    if "optional" in variable.attributes and (variable.is_indirect or variable.form == "assumed-shape"):
        argument = _present_or_empty(ctx, argument, ctx.presence_of(variable))
    storage = stored_at(ctx, variable, argument)
    if "intent(out)" in variable.attributes and "pointer" not in variable.attributes:
        _reset(ctx, variable, storage)
    return storage


def _reset(ctx: Context, variable: Variable, storage: Storage) -> None:
    """What `intent(out)` does on entry. A preview of the host can do without what is not supported."""
    if not (isinstance(storage, Indirect) or variable.type.category == "derived"):
        return

    def reset() -> None:
        require_plain(ctx, variable.type, "`intent(out)`")
        with ctx.b.if_(ctx.presence.get(variable) or ctx.b.number(1, ir.I1)):
            if isinstance(storage, Indirect):
                lifetime.deallocate_if_allocated(ctx, storage)
            elif isinstance(storage, Cell | ArrayPlace):
                lifetime.set_up_place(ctx, variable.type, storage)

    ctx.attempt(reset)


def local(
    ctx: Context, variable: Variable, bounds: Bounds | None = None, cleanup: ExitStack | None = None
) -> Storage:
    """`cleanup` closes where the variable ceases to exist."""
    if variable.is_indirect:
        return lifetime.unallocated(ctx, variable, cleanup)
    type_, bounds = stored_type(ctx, variable), bounds or declared_bounds(ctx, variable)
    extents = () if ir.has_static_size(type_) else bounds[1]
    place = stored_at(ctx, variable, ctx.b.alloca(type_, variable.name, extents), bounds)
    assert isinstance(place, Cell | ArrayPlace)
    ctx.attempt(partial(require_plain, ctx, variable.type, "the end of a variable"))
    lifetime.set_up_place(ctx, variable.type, place)
    return place


def _initial_value(ctx: Context, variable: Variable) -> object:
    """As `Builder.global_` takes it."""
    if variable.is_indirect and ctx.side == "device":
        return None
    if "data" in variable.attributes or variable.is_indirect or lifetime.needs_setting_up(ctx, variable.type):
        ctx.refuse(f"the initial value of `{variable.name}` is not supported")
    if variable.initial is None:
        return None
    if not isinstance(variable.initial, Const):
        ctx.refuse(variable.initial.type.reason or f"the initial value of `{variable.name}` is not supported")
    return expressions.literal(variable.initial)


def _in_common(ctx: Context, variable: Variable) -> Value:
    if ctx.side == "device":
        ctx.refuse(f"`{variable.name}` is in a common block, which device procedures cannot use yet")
    members = unit_scope(ctx.db, variable.owner.unit).common_block(variable.common or "")
    fields = tuple((each.name, stored_type(ctx, each)) for each in members if isinstance(each, Variable))
    symbol = f"{variable.common}_" if variable.common else "__BLNK__"
    ctx.b.module.add(ctx.b.make("fir.global", symbol=symbol, type=ir.I8))
    layout = ir.Record(entity_symbol(ctx.db, variable.owner, "C", variable.common or ""), fields)
    return ctx.b.field(ctx.b.convert(ctx.b.address_of(symbol, ir.I8), ir.Ref(layout)), variable.name)


def global_(ctx: Context, variable: Variable) -> Storage:
    if variable.common is not None:
        return stored_at(ctx, variable, _in_common(ctx, variable))
    if not variable.is_indirect and constant_shape(variable) is None:
        declared_bounds(ctx, variable)
        ctx.refuse(f"the shape of `{variable.name}` is unknown")
    on_device = "declare target" in variable.attributes or (
        ctx.side == "device" and variable.owner.unit == ctx.unit
    )
    if ctx.side == "device" and not on_device:
        ctx.refuse(f"`{variable.name}` has no copy on the device; name it in a `declare target` directive")
    symbol, type_ = entity_symbol(ctx.db, variable.owner, "E", variable.name), stored_type(ctx, variable)
    try:
        ctx.b.global_(
            symbol, type_, _initial_value(ctx, variable), declare_target="any" if on_device else None
        )
    except Unsupported:
        if ctx.side == "device":
            raise
        # A preview can do with a declaration, which claims no value.
        ctx.b.module.add(ctx.b.make("fir.global", symbol=symbol, type=type_))
    return stored_at(ctx, variable, ctx.b.address_of(symbol, type_, variable.name))


def own(cleanup: ExitStack | None, ctx: Context, variable: Variable) -> Storage:
    return global_(ctx, variable) if is_global(variable) else local(ctx, variable, None, cleanup)
