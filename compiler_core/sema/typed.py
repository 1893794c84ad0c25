"""Expressions with names resolved, types and ranks known, conversions explicit and constants folded.

They hold no position, so two that mean the same are equal.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from compiler_core.records import immutable
from compiler_core.sema.symbols import IntrinsicProcedure, Procedure, Signature, Variable
from compiler_core.sema.types import Type, unknown

Scalar = int | float | Fraction | complex | bool | str


@immutable
class Expr:
    type: Type
    rank: int


@immutable
class Invalid(Expr):
    """Something wrong or unknown; its type gives the reason."""


@immutable
class Const(Expr):
    values: tuple[Scalar, ...]
    """In array element order; a scalar has one."""
    shape: tuple[int, ...] = ()
    lower_bounds: tuple[int, ...] = ()
    name: str = ""

    @property
    def value(self) -> Scalar:
        return self.values[0]

    @property
    def spelling(self) -> str:
        """Unlike the values, it tells 0.0 from -0.0."""
        exact = (f"{v.numerator:x}/{v.denominator:x}" if isinstance(v, Fraction) else v for v in self.values)
        return repr(self.values if self.type.kind <= 8 else tuple(exact))

    def _identity(self) -> tuple[object, ...]:
        return self.type, self.spelling, self.shape, self.lower_bounds, self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())


@immutable
class Var(Expr):
    variable: Variable


@immutable
class Triplet:
    lower: Expr | None
    upper: Expr | None
    stride: Expr | None


@immutable
class Index(Expr):
    """An element or section. The subscripts apply to the last name in `base`."""

    base: Expr
    subscripts: tuple[Expr | Triplet, ...]


@immutable
class Field(Expr):
    base: Expr
    component: Variable


@immutable
class ComplexPart(Expr):
    base: Expr
    imaginary: bool


@immutable
class Substring(Expr):
    base: Expr
    lower: Expr | None
    upper: Expr | None


@immutable
class Unary(Expr):
    operator: str
    """`-`, `.not.`, `()`, or `convert` to this node's type."""
    operand: Expr


@immutable
class Binary(Expr):
    """The operands have one type, except for an integer exponent."""

    operator: str
    left: Expr
    right: Expr


@immutable
class IntrinsicCall(Expr):
    name: str
    arguments: tuple[Expr | None, ...]
    """In the order of the intrinsic's keywords."""


@immutable
class Call(Expr):
    procedure: Procedure
    signature: Signature | None
    arguments: tuple[Expr | None, ...]
    """In the order of the dummies."""
    through: Expr | None = None
    """What holds the procedure, or the polymorphic object of a `nopass` binding."""

    def __hash__(self) -> int:
        return hash((self.procedure, self.arguments, self.through))


@immutable
class ProcedureValue(Expr):
    """A procedure that is passed or pointed to. None is `null()`."""

    procedure: Procedure | IntrinsicProcedure | None


@immutable
class Let(Expr):
    """A statement function's body, with a value for each of its dummies."""

    dummies: tuple[Variable, ...]
    values: tuple[Expr, ...]
    body: Expr


@immutable
class ImpliedDo:
    index: Variable
    lower: Expr
    upper: Expr
    step: Expr
    items: tuple[Expr | ImpliedDo, ...]


@immutable
class ArrayConstructor(Expr):
    items: tuple[Expr | ImpliedDo, ...]
    length: Expr | None = None
    """Of its strings, where its type is written with one that is not constant."""


@immutable
class StructureConstructor(Expr):
    values: tuple[tuple[Variable, Expr | None], ...]


def invalid(reason: str) -> Invalid:
    return Invalid(unknown(reason), 0)


def scalar(type_: Type, value: Scalar) -> Const:
    return Const(type_, 0, (value,))


def reference(variable: Variable) -> Expr:
    return (
        Var(variable.type, variable.rank, variable) if variable.type.is_known else Invalid(variable.type, 0)
    )


def integer_value(expr: Expr | None) -> int | None:
    if isinstance(expr, Const) and expr.rank == 0 and expr.type.category == "integer":
        assert isinstance(expr.value, int)
        return expr.value
    return None


def constant_shape(variable: Variable) -> tuple[int, ...] | None:
    extents = []
    for bounds in variable.dims:
        lower, upper = integer_value(bounds.lower), integer_value(bounds.upper)
        if lower is None or upper is None:
            return None
        extents.append(max(upper - lower + 1, 0))
    return tuple(extents)


def base_variable(expr: Expr) -> Variable | None:
    """The variable that a designator is part of; `None` for any other expression."""
    while isinstance(expr, Index | Field | ComplexPart | Substring):
        expr = expr.base
    return expr.variable if isinstance(expr, Var) else None


def named_entity(expr: Expr | None) -> Variable | None:
    """The variable or component that `expr` names as a whole."""
    if isinstance(expr, Var):
        return expr.variable
    return expr.component if isinstance(expr, Field) else None


def operands(node: Expr | Triplet | ImpliedDo) -> Iterator[Expr]:
    """The expressions directly inside `node`."""
    return iter(_operands(node))


def _operands(node: Expr | Triplet | ImpliedDo) -> list[Expr]:
    found: list[Expr] = []
    if type(node) not in (Const, Var):
        _collect([getattr(node, name) for name in node.__match_args__], found)
    return found


def _collect(parts: Iterable[object], found: list[Expr]) -> None:
    for part in parts:
        if isinstance(part, Expr):
            found.append(part)
        elif isinstance(part, tuple):
            _collect(part, found)
        elif isinstance(part, (Triplet, ImpliedDo)):
            found += _operands(part)


def walk(expr: Expr) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(_operands(node))


def returns_pointer(expr: Expr) -> bool:
    result = expr.signature.result if isinstance(expr, Call) and expr.signature else None
    return result is not None and result.is_indirect and "pointer" in result.attributes


def is_null(expr: Expr) -> bool:
    return isinstance(expr, IntrinsicCall) and expr.name == "null"


def has_assumed_rank(expr: Expr | None) -> bool:
    """Such a variable has no `dims`, so its `rank` reads as 0."""
    return isinstance(expr, Var) and expr.variable.form == "assumed-rank"
