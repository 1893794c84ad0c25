"""Nodes for headers of program units and for specification statements.

A generic specification is a `Name` such as `operator(+)`, `operator(==)`, `assignment(=)` or
`read(formatted)`, and a common block is a `Name` such as `/block/`.
"""

from __future__ import annotations

from typing import Literal

from compiler_core.spec.names import AttributeName
from compiler_core.syntax.expressions import Expr, Name, TypeSpec
from compiler_core.syntax.tree import Node, node

UnitKind = Literal["program", "module", "submodule", "subroutine", "function", "procedure", "block data"]
"""`procedure` is a separate module procedure, opened by `module procedure name`."""


@node
class Attribute(Node):
    """`intent(in)` is named `intent(in)`, likewise `intent(out)` and `intent(inout)`.

    `args` holds the bounds of `dimension`, the `name=` of `bind`, the parent of `extends`, or the argument of
    `pass` or `rank`.
    """

    name: AttributeName
    args: tuple[Expr, ...] = ()


@node
class Header(Node):
    kind: UnitKind | Literal["entry"]
    name: Name | None
    dummies: tuple[Expr, ...] = ()
    """Each is a `Name`, or `Star` for an alternate return."""
    attributes: tuple[Attribute, ...] = ()
    """Prefixes such as `pure` and `module`, and `bind`."""
    type: TypeSpec | None = None
    result: Name | None = None
    ancestors: tuple[Name, ...] = ()
    """A submodule's module, then its parent submodule if it has one."""


@node
class Entity(Node):
    name: Name
    shape: tuple[Expr, ...] | None = None
    """Per dimension: an upper bound, a `Triplet`, `Star` or `AssumedRank`."""
    coshape: tuple[Expr, ...] | None = None
    length: Expr | None = None
    initializer: Expr | None = None
    """What follows `=` or `=>`. Old-style `/values/` are an `ArrayConstructor` if there are several."""


@node
class Declaration(Node):
    """A type or procedure declaration or, with no type, an attribute statement.

    `dimension a(3)`, `parameter (n=1)`, `enumerator`, `save` and `private` are all attribute statements; the
    last two may have no entities. In a derived type's bindings, `procedure :: a => b` and `final :: f` are
    declarations too.
    """

    type: TypeSpec | None
    attributes: tuple[Attribute, ...]
    entities: tuple[Entity, ...]


@node
class Rename(Node):
    """An item of a `use` statement. Both names are the same node unless it has `=>`."""

    local: Name
    remote: Name


@node
class Use(Node):
    module: Name
    nature: str | None
    """`intrinsic` or `non_intrinsic`."""
    only: bool
    items: tuple[Rename, ...]


@node
class Import(Node):
    mode: str | None
    """`only`, `none` or `all`."""
    names: tuple[Name, ...]


@node
class ImplicitRule(Node):
    type: TypeSpec
    letters: str
    """Every letter, with ranges spelt out."""


@node
class Implicit(Node):
    rules: tuple[ImplicitRule, ...]


@node
class ImplicitNone(Node):
    specs: tuple[str, ...]
    """`type`, `external`, both or neither."""


@node
class Group(Node):
    name: Name | None
    """The name between the slashes, without them. Blank common has none."""
    entities: tuple[Entity, ...]


@node
class Common(Node):
    groups: tuple[Group, ...]


@node
class Namelist(Node):
    groups: tuple[Group, ...]


@node
class DataSet(Node):
    objects: tuple[Expr, ...]
    values: tuple[Expr, ...] = ()
    """A repeated value, `3*0`, is a `Chain` of the count and the value."""


@node
class Data(Node):
    sets: tuple[DataSet, ...]


@node
class Equivalence(Node):
    sets: tuple[DataSet, ...]


@node
class CrayPointer(Node):
    pointers: tuple[Name, ...]
    pointees: tuple[Entity, ...]


@node
class TypeStart(Node):
    name: Name
    attributes: tuple[Attribute, ...] = ()
    parameters: tuple[Expr, ...] = ()


@node
class InterfaceStart(Node):
    name: Name | None
    abstract: bool = False


@node
class EnumStart(Node):
    name: Name | None = None


@node
class ModuleProcedure(Node):
    """`module procedure a, b`. Outside an interface block it opens a separate module procedure."""

    names: tuple[Name, ...]


@node
class Generic(Node):
    name: Name
    attributes: tuple[Attribute, ...]
    specifics: tuple[Name, ...]


@node
class Contains(Node):
    pass


SpecificationStmt = (
    Header
    | Declaration
    | Use
    | Import
    | Implicit
    | ImplicitNone
    | Common
    | Namelist
    | Data
    | Equivalence
    | CrayPointer
    | TypeStart
    | InterfaceStart
    | EnumStart
    | ModuleProcedure
    | Generic
    | Contains
)
