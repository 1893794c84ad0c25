"""From an entity's gathered details to the variable, named constant or derived type that it declares."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import islice

from compiler_core.pft.nodes import TypeDefinition
from compiler_core.project import limits
from compiler_core.sema import fold
from compiler_core.sema.declaration_table import EntityDetails
from compiler_core.sema.symbols import (
    Binding,
    Bounds,
    Constant,
    Form,
    Procedure,
    Record,
    Symbol,
    Variable,
    specific_of,
)
from compiler_core.sema.typed import (
    ArrayConstructor,
    Const,
    Expr,
    Invalid,
    StructureConstructor,
    Var,
    constant_shape,
    integer_value,
    invalid,
    scalar,
    walk,
)
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import INTEGER, PROCEDURE, RecordRef, Type, character, unknown
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.declarations import Declaration, Generic
from compiler_core.syntax.statements import Action, BadStatement

_ONE = scalar(INTEGER, 1)


def declared_type(typer: Typer, details: EntityDetails) -> Type:
    if details.type:
        return typer.type(details.type, details.length)
    if "cray pointer" in details.attributes:
        return Type("integer", 8)
    if "enumerator" in details.attributes:
        return INTEGER
    # A missing include may hold its declaration; a missing module cannot.
    source = next((source for source in typer.scope.unseen if source.may_redeclare), None)
    implied = None if source else typer.scope.implicit.get(details.name[0])
    return implied or (
        unknown(f"the type of `{details.name}` is unknown, because {source.reason}")
        if source
        else untyped(details.name)
    )


def untyped(name: str) -> Type:
    """That of an entity that only statements such as `dimension` mention, under `implicit none`."""
    return unknown(f"`{name}` has no type")


def _shape(typer: Typer, details: EntityDetails) -> tuple[tuple[Bounds, ...], Form]:
    dims = []
    form: Form = "explicit"
    for item in details.shape or ():
        lower, upper = (item.low, item.high) if isinstance(item, syntax.Triplet) else (None, item)
        if isinstance(upper, syntax.AssumedRank):
            return (), "assumed-rank"
        if upper is None and details.attributes & {"allocatable", "pointer"}:
            return (Bounds(None, None),) * len(details.shape or ()), "deferred"
        if upper is None or isinstance(upper, syntax.Star):
            form, upper = "assumed-size" if upper else "assumed-shape", None
        dims.append(Bounds(typer.integer(lower) if lower else _ONE, typer.integer(upper) if upper else None))
    return tuple(dims), form


def variable(typer: Typer, details: EntityDetails) -> Variable:
    dims, form = _shape(typer, details)
    type_ = declared_type(typer, details)
    declared = Variable(
        details.name,
        typer.scope.owner,
        type_,
        dims,
        form,
        frozenset(details.attributes),
        None,
        details.common,
    )
    length = details.length or (details.type.length if details.type else None)
    if type_ == character(None) and length and not isinstance(length, syntax.Star | syntax.Triplet):
        declared = replace(declared, length=typer.integer(length))
    if type_ == character(None) and isinstance(length, syntax.Triplet):
        declared = replace(declared, has_deferred_length=True)
    if details.initializer is None:
        return declared
    initial = typer.expr(details.initializer)
    return replace(declared, initial=initial if declared.is_indirect else _fitted(typer, initial, declared))


def declared_procedure(typer: Typer, details: EntityDetails) -> Procedure:
    """By `external`, or by `procedure(...)` with an interface, a type or neither."""
    procedure, spec = Procedure(details.name), details.type
    if spec is None or spec.name != "procedure":
        return replace(procedure, result=declared_type(typer, details))
    if isinstance(spec.derived, syntax.TypeSpec):
        return replace(procedure, result=typer.type(spec.derived))
    if not isinstance(spec.derived, syntax.Name):
        return replace(procedure, result=typer.scope.implicit.get(details.name[0]))
    like = specific_of(typer.scope.lookup(spec.derived.id))
    if not isinstance(like, Procedure):
        return procedure
    return replace(procedure, signature=like.signature, like=like.unit or like.like, result=like.result)


def with_holder(typer: Typer, procedure: Procedure, details: EntityDetails) -> Procedure:
    """Makes it a dummy procedure or a procedure pointer, if its attributes say so."""
    if not details.attributes & {"dummy", "pointer"}:
        return procedure
    initial = typer.converted(typer.expr(details.initializer), PROCEDURE) if details.initializer else None
    attributes = frozenset(details.attributes)
    holder = Variable(
        details.name,
        typer.scope.owner,
        PROCEDURE,
        attributes=attributes,
        initial=initial,
        common=details.common,
    )
    return replace(procedure, indirect=True, holder=holder)


def _fitted(typer: Typer, value: Expr, entity: Variable) -> Expr:
    """An initial value converted to the entity's type and spread over its shape."""
    if not entity.type.is_known:
        return Invalid(entity.type, 0)
    assumed_length = entity.type.category == "character" and entity.type.length is None
    value = value if assumed_length else typer.converted(value, entity.type)
    if isinstance(value, Invalid) or not entity.rank:
        return value
    if entity.type.category == "derived" and not value.rank:
        return value  # Assignment spreads it.
    shape = constant_shape(entity)
    if isinstance(value, Const) and not value.rank and shape:
        if not fold.fits(value.type, math.prod(shape)):
            return fold.TOO_MANY_ELEMENTS
        return Const(value.type, entity.rank, value.values * math.prod(shape), shape)
    if (
        isinstance(value, StructureConstructor)
        and shape
        and len(shape) == 1
        and shape[0] <= limits.OPERATIONS
    ):
        return ArrayConstructor(value.type, 1, (value,) * shape[0])
    conforms = not isinstance(value, Const) or shape in (None, value.shape)
    if value.rank == entity.rank and conforms:
        return value
    return invalid(f"the initial value of `{entity.name}` cannot be computed")


def constant(typer: Typer, details: EntityDetails) -> Constant:
    if details.initializer is None:
        if "enumerator" not in details.attributes:
            return Constant(details.name, invalid(f"`{details.name}` has no value"))
        if details.previous_enumerator is None:
            return Constant(details.name, scalar(INTEGER, 0))
        previous = typer.expr(syntax.Name(details.previous_enumerator, 0, 0))
        return Constant(
            details.name,
            previous if isinstance(previous, Invalid) else fold.binary(INTEGER, "+", previous, _ONE),
        )
    entity = variable(typer, details)
    assert entity.initial is not None
    if any(isinstance(part, Var) and part.variable.name == details.name for part in walk(entity.initial)):
        return Constant(details.name, invalid(f"the declaration of `{details.name}` depends on itself"))
    if entity.rank and not entity.initial.rank and entity.type.category == "derived":
        shape = constant_shape(entity) or ()
        if len(shape) != 1 or shape[0] > limits.OPERATIONS:
            return Constant(details.name, invalid(f"the value of `{details.name}` cannot be computed"))
        entity = replace(entity, initial=ArrayConstructor(entity.type, 1, (entity.initial,) * shape[0]))
    assert entity.initial is not None
    lowers = tuple(lower for bounds in entity.dims if (lower := integer_value(bounds.lower)) is not None)
    if isinstance(entity.initial, Const) and len(lowers) == entity.rank:
        return Constant(details.name, replace(entity.initial, lower_bounds=lowers, name=details.name))
    if lowers != (1,) * entity.rank and not isinstance(entity.initial, Invalid):
        return Constant(details.name, invalid(f"the value of `{details.name}` cannot be computed"))
    return Constant(details.name, within_limits(details.name, entity.initial, details.initializer))


def within_limits(name: str, value: Expr, written: syntax.Expr) -> Expr:
    """For a value that is copied to each use of its name: in a chain, it could double at every link."""
    most = limits.OPERATIONS + written.end - written.start
    parts = list(islice(walk(value), most + 1))
    elements = sum(len(part.values) for part in parts if isinstance(part, Const) and part.rank)
    if elements > limits.FOLDED_ELEMENTS:
        return fold.TOO_MANY_ELEMENTS
    if len(parts) > most:
        return invalid(f"the value of `{name}` needs more than the limit of {limits.OPERATIONS:,} operations")
    return value


def record(typer: Typer, definition: TypeDefinition) -> Record:
    name = definition.stmt.name.id
    result = Record(name, RecordRef(typer.scope.owner, name))
    for attribute in definition.stmt.attributes:
        if attribute.name == "extends" and isinstance(attribute.args[0], syntax.Name):
            parent = typer.record_named(attribute.args[0].id)
            inherited = (
                replace(parent, name=name, ref=result.ref, parent=parent.ref, finals=()) if parent else None
            )
            result = inherited or replace(
                result, why_incomplete=f"the parent of the type `{name}` is unknown"
            )
    if definition.stmt.parameters:
        result = replace(result, why_incomplete=f"the type `{name}` has parameters")
    components, pointers = list(result.components), list(result.pointers)
    for line in definition.components:
        if isinstance(line.stmt, BadStatement | Action):
            result = replace(result, why_incomplete=f"the definition of the type `{name}` is incomplete")
        elif isinstance(line.stmt, Declaration):
            for entity in line.stmt.entities:
                details = EntityDetails(entity.name.id).absorb(line.stmt, entity)
                components.append(variable(typer, details))
                if components[-1].type == PROCEDURE:
                    called = replace(declared_procedure(typer, details), indirect=True)
                    pointers.append(Binding(details.name, called, _passed(line.stmt), overridable=False))
    result = replace(result, components=tuple(components), pointers=tuple(pointers))
    return _with_bindings(typer, result, definition)


def _passed(statement: Declaration) -> str | None:
    attributes = {attribute.name: attribute.args for attribute in statement.attributes}
    named = (arg.id for arg in attributes.get("pass", ()) if isinstance(arg, syntax.Name))
    return None if "nopass" in attributes else next(named, "")


def _with_bindings(typer: Typer, result: Record, definition: TypeDefinition) -> Record:
    bindings, generics, finals = list(result.bindings), list(result.generics), list[Symbol]()
    for line in definition.bindings:
        if isinstance(line.stmt, Generic):
            generics += [(line.stmt.name.id, specific.id) for specific in line.stmt.specifics]
        elif isinstance(line.stmt, Declaration):
            attributes = {attribute.name for attribute in line.stmt.attributes}
            if "final" in attributes:
                finals += [_bound(typer, entity.name.id) for entity in line.stmt.entities]
                continue
            interface = line.stmt.type.derived if line.stmt.type else None
            for entity in line.stmt.entities:
                target = entity.initializer or interface or entity.name
                procedure = _bound(typer, target.id if isinstance(target, syntax.Name) else entity.name.id)
                overridable, dummy = "non_overridable" not in attributes, _passed(line.stmt)
                bindings.append(
                    Binding(entity.name.id, procedure, dummy, overridable, "deferred" in attributes)
                )
    return replace(result, bindings=tuple(bindings), generics=tuple(generics), finals=tuple(finals))


def _bound(typer: Typer, name: str) -> Symbol:
    symbol = typer.scope.resolve(name)
    return specific_of(symbol) or symbol
