"""Polymorphic objects: giving one a descriptor, seeing it as another type, and asking for its dynamic type.

A polymorphic object always has a `!fir.class` descriptor, which holds the size and the `type_id` of its
dynamic type. As with a string, the descriptor serves as both the address and the value of a scalar.

What depends on the dynamic type, such as calling a binding or copying components, calls a `Switch`. Its body
is written by `lower/switches.py` once the program is linked, when all the types that it can meet are known.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context, Switch
from compiler_core.lower.mangling import entity_symbol
from compiler_core.lower.storage import ArrayPlace, Cell, Place, base_of, described_array, descriptor
from compiler_core.lower.types import descriptor_type, scalar_type
from compiler_core.sema.types import RecordRef, Type

ANY = Type("derived", polymorphic=True)
"""`class(*)`."""


def type_id(ctx: Context, type_: Type) -> Value:
    """A derived type needs only its name for this, and not a layout that may be refused."""
    ref = type_.record
    named = ir.RecordType(entity_symbol(ctx.db, ref.owner, "T", ref.name)) if ref else scalar_type(ctx, type_)
    number = ctx.b.number(ir.type_id(named), ir.I64)
    number.hint = f"type.{ref.name if ref else type_.category}" if number.constant else number.hint
    return number


def note_dynamic_type(ctx: Context, type_: Type) -> None:
    """Every switch that may meet this type gets a case for it."""
    if type_.record:
        ctx.collected.dynamic_types[type_.record] = None


def require_described(ctx: Context, address: Value) -> Value:
    if not isinstance(address.type, ir.Class):
        ctx.refuse("this expression of polymorphic values is not supported")
    return address


def described(ctx: Context, type_: Type, place: Place, box: ir.Class | None = None) -> Value:
    """A descriptor of what `place` holds, whose declared type is `type_`. By default it is of `class(*)`."""
    if type_.polymorphic:
        require_described(ctx, base_of(place))
    else:
        note_dynamic_type(ctx, type_)
    if isinstance(place, ArrayPlace):
        return descriptor(ctx.b, place, box or descriptor_type(ctx, ANY, len(place.extents)))
    box = box or ir.Class(ir.UNTYPED)
    if place.address.type == box:
        return place.address
    return (ctx.b.rebox if isinstance(place.address.type, ir.Box) else ctx.b.embox)(place.address, box)


def mold(ctx: Context, type_: Type, length: Value | None = None) -> Value:
    """A descriptor of nothing, with this dynamic type. A string needs its `length`."""
    note_dynamic_type(ctx, type_)
    element = ir.Char(None) if length else scalar_type(ctx, type_)
    return ctx.b.embox(ctx.b.zero(ir.Ref(element)), ir.Class(ir.UNTYPED), length=length)


def seen_as(ctx: Context, place: Place, type_: Type) -> Place:
    """The same objects, with a type that they are known to have or to extend."""
    b, box = ctx.b, descriptor_type(ctx, type_, len(place.extents) if isinstance(place, ArrayPlace) else 0)
    if isinstance(place, Cell):
        is_described = type_.polymorphic or box.element == ir.Char(None)
        return Cell(b.convert(place.address, box if is_described else ir.Ref(box.element)))
    given = descriptor(b, place)
    # Unlike a conversion, `fir.rebox` gives the elements the size of their new type.
    seen = b.rebox(given, box) if type_.record and not type_.polymorphic else b.convert(given, box)
    array = described_array(b, seen, place.lowers, False, place.base.hint.partition(".")[0] or "selector")
    return replace(array, extents=place.extents)


def switch_symbol(ctx: Context, switch: Switch) -> str:
    ref = switch.declared
    family = entity_symbol(ctx.db, ref.owner, "T", ref.name) if ref else "_QTany"
    detail = switch.binding or (switch.rank and f"{switch.rank}d")
    return f"{family}.{switch.action}" + (f".{detail}" if detail else "")


def call(ctx: Context, switch: Switch, values: Sequence[Value], returns: ir.Type | None = None) -> Op:
    ctx.collected.switches[switch] = None
    return ctx.b.call(switch_symbol(ctx, switch), values, returns)


def extends(ctx: Context, dynamic: Value, ancestor: Value, family: RecordRef | None) -> Value:
    """Whether one type is another or extends it. The answer holds for the extensions of `family`."""
    return call(ctx, Switch("extends", family), [dynamic, ancestor], ir.I1).result
