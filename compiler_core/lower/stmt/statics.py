"""Variables that last for the whole run, and their initial values."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from math import prod

from compiler_core.ir import Unsupported, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import constants, declarations, lifetime
from compiler_core.lower.mangling import entity_symbol
from compiler_core.lower.storage import Storage
from compiler_core.lower.types import record_of, scalar_type, size_of, stored_type
from compiler_core.openmp.declared import variable_device_type
from compiler_core.sema.data_statements import data_values
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    ArrayConstructor,
    Const,
    Expr,
    ProcedureValue,
    StructureConstructor,
    constant_shape,
    is_null,
)
from compiler_core.sema.types import Type

_MOST_SPELT_OUT = 10_000
"""Elements of a derived type or strings, each of which takes operations of its own."""


def _value_of(ctx: Context, entity: Variable, given: Expr | None) -> object:
    """As `Builder.constant` takes it."""
    if entity.is_indirect and (given is None or is_null(given)):
        return None
    if isinstance(given, Const) and given.rank == entity.rank:
        return constants.literal(given)
    if given is None and not lifetime.needs_initialising(ctx, entity.type):
        return None
    count = prod(constant_shape(entity) or ())
    if isinstance(given, ArrayConstructor) and len(given.items) == count:
        return tuple(_element(ctx, entity, item if isinstance(item, Expr) else given) for item in given.items)
    element = _element(ctx, entity, given)
    if not entity.rank:
        return element
    if count > _MOST_SPELT_OUT and entity.type.category in ("derived", "character"):
        ctx.refuse(f"`{entity.name}` has more than {_MOST_SPELT_OUT} elements to initialise")
    return (element,) * count


def _element(ctx: Context, entity: Variable, given: Expr | None) -> object:
    if isinstance(given, Const) and not given.rank:
        return constants.literal(given)
    if isinstance(given, ProcedureValue):
        return given.procedure and partial(ctx.value, given)
    if isinstance(given, StructureConstructor):
        return _fields(ctx, entity.type, given.values)
    if given is not None:
        ctx.refuse(given.type.reason or f"the initial value of `{entity.name}` is not supported")
    components = record_of(ctx, entity.type).components
    return _fields(ctx, entity.type, [(component, component.initial) for component in components])


def _fields(ctx: Context, type_: Type, given: Iterable[tuple[Variable, Expr | None]]) -> object:
    values = {component.name: _value_of(ctx, component, value) for component, value in given}
    record = scalar_type(ctx, type_)
    assert isinstance(record, ir.RecordType)
    return tuple(values.get(name) for name, _ in record.fields or ())


def _initial_value(ctx: Context, variable: Variable) -> object:
    if "data" not in variable.attributes:
        return _value_of(ctx, variable, variable.initial)
    given = (
        data_values(ctx.db, variable.owner.unit).get(variable.name)
        if variable.owner.construct is None
        else None
    )
    if given is None:
        ctx.refuse(f"the `data` statement for `{variable.name}` is not supported")
    return constants.literal(given)


def _device_type(ctx: Context, variable: Variable) -> str | None:
    """A device procedure's own saved variables are on the device with it."""
    if "declare target" in variable.attributes or ("link" in variable.attributes and variable.common is None):
        return variable_device_type(ctx.db, variable)
    return (
        "any"
        if ctx.side == "device" and variable.owner.unit == ctx.unit and variable.common is None
        else None
    )


def _common_layout(ctx: Context, variable: Variable) -> tuple[ir.RecordType, ir.Array]:
    """Each procedure lays its own variables over the block's words."""
    members = unit_scope(ctx.db, variable.owner.unit).common_block(variable.common or "")
    if not all(
        isinstance(member, Variable) and not member.initial and "data" not in member.attributes
        for member in members
    ):
        ctx.refuse(f"the common block of `{variable.name}` has initial values or unknown members")
    fields = tuple(
        (member.name, stored_type(ctx, member)) for member in members if isinstance(member, Variable)
    )
    layout = ir.RecordType(entity_symbol(ctx.db, variable.owner, "C", variable.common or ""), fields)
    if not all(ir.has_static_size(type_) for _, type_ in fields):
        ctx.refuse(f"the size of the common block of `{variable.name}` is unknown")
    return layout, ir.Array((-(-size_of(ctx, layout) // 8),), ir.I64)


def require_not_threadprivate(ctx: Context, variable: Variable) -> None:
    if "threadprivate" in variable.attributes:
        ctx.refuse(f"`{variable.name}` is threadprivate, which is not supported in device code")


def _address(ctx: Context, variable: Variable, symbol: str, type_: ir.Type) -> Value:
    """Of a global or, if it is threadprivate, of the running thread's copy."""
    address = ctx.b.address_of(symbol, type_, variable.name if variable.common is None else "")
    if "link" in variable.attributes and "declare_target" in ctx.b.module.symbols[symbol].attributes:
        ctx.b.module.symbols[symbol].attributes["link"] = True
    if "threadprivate" not in variable.attributes:
        return address
    return ctx.b.value("omp.threadprivate", address.type, address.hint, address=address)


def _in_common(ctx: Context, variable: Variable) -> Value:
    if (key := (variable.owner, variable.common)) not in ctx.commons:
        ctx.commons[key] = _common_layout(ctx, variable)
    layout, words = ctx.commons[key]
    symbol = f"{variable.common}_" if variable.common else "__BLNK__"
    ctx.b.global_(symbol, words, declare_target=_device_type(ctx, variable))
    return ctx.b.field(ctx.b.convert(_address(ctx, variable, symbol, words), ir.Ref(layout)), variable.name)


def global_(ctx: Context, variable: Variable) -> Storage:
    if ctx.side == "device" or ctx.in_target:
        require_not_threadprivate(ctx, variable)
    is_unified = "unified_shared_memory" in ctx.typer.scope.requirements
    if ctx.side == "device" and "link" in variable.attributes and (is_unified or variable.common is not None):
        ctx.refuse(
            f"a device procedure cannot use `link` for `{variable.name}`, in a common block or unified memory"
        )
    if ctx.side == "device" and _device_type(ctx, variable) == "host":
        ctx.refuse(f"`{variable.name}` has `device_type(host)`, so it has no copy on the device")
    if ctx.side == "device" and not _device_type(ctx, variable):
        ctx.refuse(f"`{variable.name}` has no copy on the device; name it in a `declare target` directive")
    if variable.common is not None:
        return declarations.stored_at(ctx, variable, _in_common(ctx, variable))
    type_ = stored_type(ctx, variable)
    if not variable.is_indirect and (constant_shape(variable) is None or isinstance(type_, ir.Box)):
        declarations.declared_bounds(ctx, variable)
        ctx.refuse(f"the size of `{variable.name}` is unknown")
    symbol = entity_symbol(ctx.db, variable.owner, "E", variable.name)
    try:
        initial = _initial_value(ctx, variable)
        ctx.b.global_(symbol, type_, initial, declare_target=_device_type(ctx, variable))
    except Unsupported as refusal:
        if ctx.side == "device":
            raise
        # A preview can do with a declaration, which claims no value.
        ctx.collected.problems.append((refusal.loc or ctx.at(0), refusal.message))
        ctx.b.module.add(ctx.b.make("fir.global", symbol=symbol, type=type_))
    return declarations.stored_at(ctx, variable, _address(ctx, variable, symbol, type_))
