"""The initial value of a static variable, from its declaration, its type's defaults and `data` statements.

A value is nested tuples, as `Builder.constant` takes it. Variables that share storage have no one type, so
their values are turned into bytes and laid over each other.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from math import prod
from typing import Any

from compiler_core.ir import types as ir
from compiler_core.ir.numbers import float_bits
from compiler_core.ir.sizes import layout_of
from compiler_core.lower.context import Context
from compiler_core.lower.expr import constants, lifetime
from compiler_core.lower.types import record_of, scalar_type, stored_type
from compiler_core.sema.data_statements import Part, data_values
from compiler_core.sema.layout_rules import aligned
from compiler_core.sema.storage_areas import Area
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
_WORD = 8


def _element_count(ctx: Context, entity: Variable) -> int:
    count = prod(constant_shape(entity) or ())
    if count > _MOST_SPELT_OUT and entity.type.category in ("derived", "character"):
        ctx.refuse(f"`{entity.name}` has more than {_MOST_SPELT_OUT} elements to initialise")
    return count


def _value_of(ctx: Context, entity: Variable, given: Expr | None) -> object:
    if entity.is_indirect:
        if given and not is_null(given):
            ctx.refuse(f"the initial target of `{entity.name}` is not supported")
        return None
    if isinstance(given, Const) and given.rank == entity.rank:
        return constants.literal(given)
    if given is None and not lifetime.needs_initialising(ctx, entity.type):
        return None
    if isinstance(given, ArrayConstructor) and len(given.items) == prod(constant_shape(entity) or ()):
        return tuple(_element(ctx, entity, item if isinstance(item, Expr) else given) for item in given.items)
    element = _element(ctx, entity, given)
    if not entity.rank:
        return element
    return None if _is_zero(element) else (element,) * _element_count(ctx, entity)


def _is_zero(value: object) -> bool:
    """Such as a value that holds only allocatables, of which an array may then be of any size."""
    return value is None or (isinstance(value, tuple) and all(map(_is_zero, value)))


def _element(ctx: Context, entity: Variable, given: Expr | None) -> object:
    if isinstance(given, Const) and not given.rank:
        return constants.literal(given)
    if isinstance(given, ProcedureValue):
        return given.procedure and partial(ctx.value, given)
    if isinstance(given, StructureConstructor):
        return _fields(ctx, entity.type, {part: _value_of(ctx, part, value) for part, value in given.values})
    if given is not None:
        ctx.refuse(given.type.reason or f"the initial value of `{entity.name}` is not supported")
    return _element_with_data(ctx, entity, {})


def _fields(ctx: Context, type_: Type, values: Mapping[Variable, object]) -> object:
    by_name, record = {part.name: value for part, value in values.items()}, scalar_type(ctx, type_)
    assert isinstance(record, ir.RecordType)
    return tuple(by_name.get(name) for name, _ in record.fields or ())


def _by_first_step(data: Mapping[Part, Expr]) -> dict[object, dict[Part, Expr]]:
    found: dict[object, dict[Part, Expr]] = defaultdict(dict)
    for part, value in data.items():
        found[part[0]][part[1:]] = value
    return found


def _with_data(ctx: Context, entity: Variable, data: Mapping[Part, Expr]) -> object:
    if not data or entity.is_indirect:
        return _value_of(ctx, entity, next(iter(data.values()), entity.initial))
    if not entity.rank:
        return _element_with_data(ctx, entity, data)
    given = {at: _element_with_data(ctx, entity, parts) for at, parts in _by_first_step(data).items()}
    unset = _element_with_data(ctx, entity, {})
    return tuple(given.get(at, unset) for at in range(_element_count(ctx, entity)))


def _element_with_data(ctx: Context, entity: Variable, data: Mapping[Part, Expr]) -> object:
    if () in data:
        return _element(ctx, entity, data[()])
    given = _by_first_step(data)
    if entity.type.category == "derived":
        parts = record_of(ctx, entity.type).components
        return _fields(ctx, entity.type, {part: _with_data(ctx, part, given[part.name]) for part in parts})
    if entity.type.category != "character":
        return None if entity.type.category == "procedure" else 0
    text = bytearray(entity.type.length or 0)
    for start, substring in given.items():
        piece = _element(ctx, entity, substring[()])
        assert isinstance(start, int) and isinstance(piece, bytes)
        text[start : start + len(piece)] = piece
    return bytes(text)


def of_variable(ctx: Context, variable: Variable) -> object:
    if "data" not in variable.attributes:
        return _value_of(ctx, variable, variable.initial)
    data = data_values(ctx.db, variable.owner.unit) if variable.owner.construct is None else {}
    if variable.name not in data:
        ctx.refuse(f"the `data` statement for `{variable.name}` is not supported")
    return _with_data(ctx, variable, data[variable.name])


def _as_bytes(ctx: Context, value: Any, type_: ir.Type) -> bytes:
    size: int = layout_of(type_).size
    parts: Iterable[tuple[object, ir.Type]]
    match type_:
        case _ if value is None:
            return bytes(size)
        case ir.Char():
            return bytes(value)
        case ir.Integer() | ir.Logical():
            return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
        case ir.Float():
            return float_bits(value, type_).to_bytes(size, "little")
        case ir.Complex(part):
            parts = ((value.real, part), (value.imag, part))
        case ir.Array(_, element):
            parts = ((item, element) for item in value)
        case ir.RecordType():
            parts = zip(value, ir.parts_of(type_), strict=True)
        case _:
            ctx.refuse("an initial target is not supported in storage that is shared")
    data = bytearray()
    for item, held in parts:
        data += bytes(aligned(len(data), layout_of(held).alignment) - len(data))
        data += _as_bytes(ctx, item, held)
    return bytes(data).ljust(size, b"\0")


def of_area(ctx: Context, area: Area) -> tuple[int, ...] | None:
    """As 64-bit words. No byte may be given a value twice, so what is not given counts as zero."""
    bits = 0
    for variable, offset in area.offsets.items():
        if (value := of_variable(ctx, variable)) is not None:
            bits |= int.from_bytes(_as_bytes(ctx, value, stored_type(ctx, variable)), "little") << 8 * offset
    if not bits:
        return None
    data = bits.to_bytes(aligned(area.size, _WORD), "little")
    return tuple(
        int.from_bytes(data[at : at + _WORD], "little", signed=True) for at in range(0, len(data), _WORD)
    )
