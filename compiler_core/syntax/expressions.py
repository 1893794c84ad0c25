"""Expression nodes. Only a name that is looked up or declared in a scope is a `Name`; others are strings."""

from __future__ import annotations

from typing import Literal

from compiler_core.syntax.tree import Node, node

Category = Literal["integer", "real", "character", "logical", "boz", "hollerith"]


@node
class Name(Node):
    id: str
    start: int
    end: int


@node
class Constant(Node):
    """A literal, never signed."""

    category: Category
    value: str
    """Lower-case text without the kind (`12`, `1.5d0`, `true`, `zff`), or a string's own characters.
    The `.nil.` of a conditional argument is the logical `nil`."""
    kind: Name | Constant | None
    start: int
    end: int


@node
class ComplexConstant(Node):
    real: Expr
    imaginary: Expr
    start: int
    end: int


@node
class Apply(Node):
    """`base(args)`: an element, section, substring, call or structure constructor."""

    base: Expr
    args: tuple[Expr, ...]
    start: int
    end: int


@node
class Coindexed(Node):
    base: Expr
    args: tuple[Expr, ...]
    start: int
    end: int


@node
class Component(Node):
    base: Expr
    member: str
    start: int
    end: int


@node
class Triplet(Node):
    """`low:high:stride`, in subscripts, array bounds and case ranges. A lone `:` has no parts."""

    low: Expr | None
    high: Expr | None
    stride: Expr | None
    start: int
    end: int


@node
class Keyword(Node):
    """`name=value` in an argument list."""

    name: str
    value: Expr
    start: int
    end: int


@node
class Star(Node):
    start: int
    end: int


@node
class AssumedRank(Node):
    start: int
    end: int


@node
class Unary(Node):
    operator: str
    """`+`, `-`, `.not.`, a defined operator, or `%val`, `%ref`, `%loc`, `*` (alternate return) or `@`."""
    operand: Expr
    start: int
    end: int


@node
class Chain(Node):
    """Operands joined, from the left, by binary operators of one precedence.

    `**` and comparisons have exactly two operands. Comparisons are spelt `==`, `/=`, `<`, `<=`, `>` and `>=`,
    and `.xor.` is spelt `.neqv.`.
    """

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]
    start: int
    end: int


@node
class Paren(Node):
    inner: Expr
    start: int
    end: int


@node
class Conditional(Node):
    """`(condition ? chosen : otherwise)`."""

    condition: Expr
    chosen: Expr
    otherwise: Expr
    start: int
    end: int


@node
class ArrayConstructor(Node):
    type: TypeSpec | None
    items: tuple[Expr, ...]
    start: int
    end: int


@node
class ImpliedDo(Node):
    items: tuple[Expr, ...]
    variable: Name
    low: Expr
    high: Expr
    step: Expr | None
    start: int
    end: int
    type: TypeSpec | None = None


@node
class TypeSpec(Node):
    """`real*8` and `double precision` have kind 8, `complex*16` has kind 8, and `byte` is `integer(1)`."""

    name: str
    """`integer`, `real`, `complex`, `logical`, `character`, `type`, `class`, `typeof`, `classof`, or
    `procedure`."""
    kind: Expr | None
    length: Expr | None
    """`Star` for `*`, and an empty `Triplet` for `:`."""
    derived: Expr | TypeSpec | None
    """What stands in `type(...)` or `procedure(...)`: a `Name`, an `Apply` with type parameters, or `Star`.
    Only `procedure(real)` holds a `TypeSpec`."""
    start: int
    end: int
    is_double: bool = False
    """It is written with `double`, so a flag may change its kind."""


Expr = (
    Name
    | Constant
    | ComplexConstant
    | Apply
    | Coindexed
    | Component
    | Triplet
    | Keyword
    | Star
    | AssumedRank
    | Unary
    | Chain
    | Paren
    | Conditional
    | ArrayConstructor
    | ImpliedDo
)
