"""Writes the body of a `Switch`: the function that does one thing according to a dynamic type.

There are no tables of functions. When the program is linked, `modules.py` knows every type that it gives to a
polymorphic object, and each gets a case. `call shape%area()` becomes, in effect,

    if (type == circle) return circle_area(shape)
    if (type == square) return square_area(shape)

So every call is direct: it can be inlined, it runs on a device, and a binding that nothing calls is never
compiled. A type that holds an allocatable of itself is also copied and freed through a switch, which recurs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce

from compiler_core.ir import Label, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention, library
from compiler_core.lower.context import Context, Switch
from compiler_core.lower.expr import calls, lifetime, polymorphic
from compiler_core.lower.procedures import Lowered, finish, start
from compiler_core.lower.storage import Cell, Place, described_array
from compiler_core.lower.types import (
    descriptor_type,
    has_component_assignment,
    has_finaliser,
    lineage,
    owns_memory,
    parameter_type,
    record_of,
)
from compiler_core.query import Database, query
from compiler_core.results import Side
from compiler_core.sema.declared_at import declaration_of
from compiler_core.sema.program import unit_typer
from compiler_core.sema.symbols import Procedure, Signature, Symbol, Unknown
from compiler_core.sema.types import RecordRef, Type


@contextmanager
def _at_definition(ctx: Context, ref: RecordRef) -> Iterator[Context]:
    """What is refused in a case stands on the definition of its type."""
    with ctx.b.at(declaration_of(ctx.db, ref.owner, ref.name)):
        yield replace(ctx, unit=ref.owner.unit, typer=unit_typer(ctx.db, ref.owner.unit))


def _is_any_of(ctx: Context, dynamic: Value, refs: Sequence[RecordRef]) -> Value:
    tests = (ctx.b.compare("==", dynamic, polymorphic.type_id(ctx, Type("derived", record=r))) for r in refs)
    return reduce(partial(ctx.b.binary, "arith.ori"), tests)


def _extends(ctx: Context, parameters: Sequence[Value], family: Sequence[RecordRef]) -> None:
    b, (dynamic, ancestor) = ctx.b, parameters
    found = b.compare("==", dynamic, ancestor)
    for ref in family:
        if ancestors := [record.ref for record in lineage(ctx, Type("derived", record=ref))][1:]:
            both = b.binary(
                "arith.andi", _is_any_of(ctx, dynamic, [ref]), _is_any_of(ctx, ancestor, ancestors)
            )
            found = b.binary("arith.ori", found, both)
    b.return_(found)


def _forward(ctx: Context, procedure: Symbol, given: Sequence[Value], returns: ir.Type | None) -> bool:
    if not isinstance(procedure, Procedure):
        ctx.refuse(
            procedure.reason if isinstance(procedure, Unknown) else f"`{procedure.name}` is not a procedure"
        )
    callee = calls.definition(ctx, procedure, procedure.signature)
    types = [parameter_type(ctx, dummy) for dummy in convention.data_dummies(ctx, callee.signature)]
    own = convention.result_type(ctx, callee.signature)
    if [*map(type, types), own] != [*(type(value.type) for value in given), returns]:
        ctx.refuse(f"`{procedure.name}` does not have the interface of the binding that it overrides")
    values = [ctx.b.convert(value, type_) for value, type_ in zip(given, types, strict=True)]
    ctx.b.return_(*calls.direct(ctx, callee, values, returns).results)
    return True


def _call(
    ctx: Context, name: str, parameters: Sequence[Value], returns: ir.Type | None, family: Sequence[RecordRef]
) -> None:
    b, (dynamic, *given) = ctx.b, parameters
    cases: dict[object, tuple[Symbol, list[RecordRef]]] = {}
    for ref in family:
        record = ctx.typer.program.record(ref)
        if record and (binding := record.binding(name)) and not binding.is_deferred:
            key = getattr(binding.procedure, "unit", None), binding.procedure.name
            cases.setdefault(key, (binding.procedure, []))[1].append(ref)
    for procedure, refs in cases.values():
        chosen, following = Label(procedure.name), Label("next")
        if len(cases) > 1:
            b.cond_br(_is_any_of(ctx, dynamic, refs), chosen, following)
            b.place(chosen)
        with _at_definition(ctx, refs[0]) as inner:
            if not inner.attempt(partial(_forward, inner, procedure, given, returns)):
                b.op("fir.unreachable")
        if len(cases) == 1:
            return
        b.place(following)
    ctx.stop(f"`{name}` is called for an object that has no dynamic type")
    b.op("fir.unreachable")


def _assigned(ctx: Context, type_: Type, place: Place) -> None:
    if has_component_assignment(ctx, type_):
        ctx.refuse(
            f"a component of {type_} has a defined assignment, so it cannot be assigned polymorphically"
        )
    lifetime.copy_components(ctx, type_, place)


_LIFETIME: dict[str, Callable[[Context, Type, Place], None]] = {
    "initialise": lifetime.default_initialise,
    "copy": lifetime.copy_components,
    "assign": _assigned,
    "destroy": lifetime.release,
    "free": partial(lifetime.release, finalises=False),
}


def _lifetime_case(ctx: Context, action: str, box: Value, ref: RecordRef) -> None:
    b, type_ = ctx.b, Type("derived", record=ref)
    with b.if_(_is_any_of(ctx, b.dynamic_type(box), [ref])):

        def act() -> None:
            needs = lifetime.needs_initialising, owns_memory, has_finaliser, has_component_assignment
            if any(need(ctx, type_) for need in needs):
                is_array = ir.rank_of(ir.pointee(box.type))
                place = described_array(b, box, None, False, "object") if is_array else Cell(box)
                _LIFETIME[action](ctx, type_, polymorphic.seen_as(ctx, place, type_))

        ctx.attempt(act)


def _interface(ctx: Context, switch: Switch) -> Signature:
    binding = record_of(ctx, Type("derived", record=switch.declared)).binding(switch.binding)
    assert binding and isinstance(binding.procedure, Procedure)
    signature = ctx.typer.program.signature(binding.procedure)
    assert signature
    return signature


@query
def switch_body(db: Database, key: tuple[Switch, Side, tuple[RecordRef, ...]]) -> Lowered:
    """With a case for each of these types."""
    switch, side, family = key
    ctx = start(db, switch.declared.owner.unit if switch.declared else library.MODULE, side)
    if switch.declared:
        ctx.b.loc = declaration_of(db, switch.declared.owner, switch.declared.name)
    returns: ir.Type | None = None
    if switch.action == "call":
        signature = _interface(ctx, switch)
        dummies, returns = convention.data_dummies(ctx, signature), convention.result_type(ctx, signature)
        parameters = [Value(ir.I64, "type"), *(Value(parameter_type(ctx, d), d.name) for d in dummies)]
    elif switch.action == "extends":
        parameters, returns = [Value(ir.I64, "type"), Value(ir.I64, "ancestor")], ir.I1
    else:
        parameters = [Value(descriptor_type(ctx, polymorphic.ANY, switch.rank), "object")]
    with ctx.b.function(
        polymorphic.switch_symbol(ctx, switch), parameters, returns, ctx.device_type
    ) as function:
        if switch.action == "call":
            _call(ctx, switch.binding, parameters, returns, family)
        elif switch.action == "extends":
            _extends(ctx, parameters, family)
        else:
            for ref in family:
                with _at_definition(ctx, ref) as inner:
                    _lifetime_case(inner, switch.action, parameters[0], ref)
    return finish(ctx, function)
