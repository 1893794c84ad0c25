"""Questions about typed expressions, and three nodes that stand for parts that are already lowered.

`Computed`, `Addressed` and `Held` wrap a value, an address and an array in memory as expressions. A rule can
put one in the place of an operand and lower the result like any other expression.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from compiler_core.ir import Value
from compiler_core.lower.storage import ArrayPlace
from compiler_core.records import immutable
from compiler_core.sema import typed
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import ComplexPart, Expr, Field, Index, Substring, Var, named_entity
from compiler_core.spec.intrinsics import FUNCTIONS, Rank


@immutable
class Computed(Expr):
    """An operand whose value is at hand, so that scalar lowering also serves for one element of an array."""

    value: Value


def with_operands(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """A scalar copy of an operation or call, with each operand changed."""
    match expr:
        case typed.Unary():
            return replace(expr, rank=0, operand=change(expr.operand))
        case typed.Binary():
            return replace(expr, rank=0, left=change(expr.left), right=change(expr.right))
        case typed.ComplexPart():
            return replace(expr, rank=0, base=change(expr.base))
        case typed.IntrinsicCall() | typed.Call():
            return replace(expr, rank=0, arguments=tuple(given and change(given) for given in expr.arguments))
    return expr


@immutable
class Held(Expr):
    """An array value that is already in memory."""

    place: ArrayPlace


def is_pure(call: typed.Call) -> bool:
    prefixes = call.signature.prefixes if call.signature else frozenset()
    return bool(prefixes & {"pure", "elemental"}) and "impure" not in prefixes


def has_effects(expr: Expr) -> bool:
    """Whether evaluating it twice may differ from evaluating it once."""
    return any(isinstance(part, typed.Call) and not is_pure(part) for part in typed.walk(expr))


def is_elemental(expr: Expr) -> bool:
    if isinstance(expr, typed.IntrinsicCall):
        return expr.name in FUNCTIONS and FUNCTIONS[expr.name].rank is Rank.ELEMENTAL
    if isinstance(expr, typed.Call):
        return expr.signature is not None and "elemental" in expr.signature.prefixes
    return isinstance(expr, typed.Unary | typed.Binary | typed.ComplexPart)


@immutable
class Addressed(Expr):
    """A scalar variable whose address is at hand."""

    address: Value


@immutable
class Perhaps(Addressed):
    """An element of an argument that may be absent, for an elemental procedure."""

    is_present: Value


def is_designator(expr: Expr) -> bool:
    if isinstance(expr, Index | Field | Substring | ComplexPart):
        return is_designator(expr.base)
    return isinstance(expr, Var | Addressed)


def has_vector_subscript(expr: Expr) -> bool:
    while isinstance(expr, Index | Field | Substring | ComplexPart):
        if isinstance(expr, Index) and any(
            isinstance(subscript, Expr) and subscript.rank for subscript in expr.subscripts
        ):
            return True
        expr = expr.base
    return False


def entity_of(expr: Expr) -> Variable:
    entity = named_entity(expr)
    assert entity is not None
    return entity


def is_whole(expr: Expr) -> bool:
    return isinstance(expr, Var) or (isinstance(expr, Field) and not expr.base.rank)
