"""What declarations and assignments do to storage, where the flow tree does not show it."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.flow.access.tree import Place
from compiler_core.sema import typed
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import Type
from compiler_core.spec.intrinsics import FUNCTIONS, INQUIRIES, Rank
from compiler_core.syntax import statements as stmt


def has_fixed_size(typer: Typer, type_: Type) -> bool:
    """Whether a copy of its bytes is all of it: it has no allocatable or pointer component."""
    record = typer.record_of(type_)
    if record is None:
        return type_.category != "derived"
    return not record.why_incomplete and all(
        not part.is_indirect and has_fixed_size(typer, part.type) for part in record.components
    )


def has_final(typer: Typer, type_: Type) -> bool:
    record = typer.record_of(type_)
    parts = (part for part in record.components if not part.is_indirect) if record else ()
    return bool(record and record.finals) or any(has_final(typer, part.type) for part in parts)


def reallocated_by(typer: Typer, statement: stmt.Stmt | None) -> Variable | None:
    """The array that an assignment may give another shape, as `a = b` may and `a = a + b` does not."""
    action = stmt.action_of(statement)
    if not isinstance(action, stmt.Assignment):
        return None
    target, value = typer.expr(action.target), typer.expr(action.value)
    entity = typed.named_entity(target)
    is_resizable = entity and "allocatable" in entity.attributes and value.rank
    return entity if is_resizable and not _has_shape_of(value, target) else None


def _has_shape_of(value: typed.Expr, array: typed.Expr) -> bool:
    is_elementwise = isinstance(value, typed.Unary | typed.Binary) or is_elemental(value)
    return value == array or (
        is_elementwise and any(_has_shape_of(operand, array) for operand in typed.operands(value))
    )


def is_elemental(call: typed.Expr) -> bool:
    if isinstance(call, typed.Call):
        prefixes = call.signature.prefixes if call.signature else frozenset()
        return "elemental" in prefixes and "impure" not in prefixes
    if isinstance(call, typed.IntrinsicCall):
        return call.name in FUNCTIONS and FUNCTIONS[call.name].rank is Rank.ELEMENTAL
    return isinstance(call, typed.Unary) and call.operator == "convert"


def place_named(value: typed.Expr) -> Place | None:
    if isinstance(value, typed.Field):
        base = place_named(value.base)
        return base and Place(base.root, (*base.path, value.component))
    if isinstance(value, typed.Index):
        return place_named(value.base)
    return Place(value.variable) if isinstance(value, typed.Var) else None


def values_in_bounds(variable: Variable) -> Iterator[Place]:
    """What its declared bounds read, but for the arrays of which they only ask the shape."""
    pending = [limit for bounds in variable.dims for limit in (bounds.lower, bounds.upper) if limit]
    for value in pending:
        if place := place_named(value):
            yield place
        elif not (isinstance(value, typed.IntrinsicCall) and value.name in INQUIRIES):
            pending += typed.operands(value)
