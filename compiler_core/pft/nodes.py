"""The pre-FIR tree. `index` and `last` are statements' indices, so no node knows a line number."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from compiler_core.syntax.declarations import EnumStart, Header, InterfaceStart, TypeStart, UnitKind
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.statements import (
    Associate,
    BlockStart,
    Do,
    Forall,
    ImageBlock,
    Select,
    Stmt,
)
from compiler_core.syntax.tree import Node, node


@dataclass(frozen=True, slots=True)
class UnitId:
    """Names a program unit or contained procedure, wherever in its file it lies."""

    path: Path
    names: tuple[str, ...]
    """From the outermost unit down. A unit without a name has the empty one."""
    ordinals: tuple[int, ...]
    """For each of `names`, how many earlier siblings have the same name."""
    _hash: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_hash", hash((self.path, self.names, self.ordinals)))

    def __hash__(self) -> int:
        """It is in the key of nearly every query."""
        return self._hash

    @property
    def name(self) -> str:
        return self.names[-1]

    @property
    def host(self) -> UnitId | None:
        return UnitId(self.path, self.names[:-1], self.ordinals[:-1]) if len(self.names) > 1 else None


@node
class Problem:
    index: int
    start: int
    end: int
    code: str
    message: str


@node
class Simple(Node):
    """A statement, standalone directive or `BadStatement` that holds no others."""

    index: int
    label: int | None
    stmt: Stmt


@node
class TypeDefinition(Node):
    index: int
    label: int | None
    stmt: TypeStart
    components: tuple[Simple, ...]
    bindings: tuple[Simple, ...]
    last: int


@node
class EnumDefinition(Node):
    index: int
    label: int | None
    stmt: EnumStart
    enumerators: tuple[Simple, ...]
    last: int


@node
class InterfaceBlock(Node):
    index: int
    label: int | None
    stmt: InterfaceStart
    procedures: tuple[Simple, ...]
    """`ModuleProcedure` statements and `procedure` declarations."""
    bodies: tuple[Specification, ...]
    last: int


Declared = Simple | TypeDefinition | EnumDefinition | InterfaceBlock


@node
class Specification(Node):
    """The specification part of a unit or an interface body."""

    kind: UnitKind
    index: int
    header: Header | None
    """None for a main program without a `program` statement, and for a unit that no longer exists."""
    declarations: tuple[Declared, ...]
    statement_functions: tuple[Simple, ...] = ()
    """The leading assignments of the form `f(x, y) = ...`. Unless a declaration follows them they are in the
    unit's body too, since those whose `f` is an array are executable."""
    late: tuple[Stmt, ...] = ()
    """The `entry`, `data`, `namelist` and missing `include` lines of the executable part."""
    broken: bool = False
    """The header or a declaration does not parse, so some names may be missing."""


@node
class Branch(Node):
    """An arm of an `if`, `select` or `where`: the statement that opens it, and what follows."""

    index: int
    label: int | None
    stmt: Stmt
    body: Body


@node
class IfConstruct(Node):
    index: int
    label: int | None
    branches: tuple[Branch, ...]
    """An `IfThen`, then `Else` statements."""
    last: int
    end_label: int | None


@node
class WhereConstruct(Node):
    index: int
    label: int | None
    branches: tuple[Branch, ...]
    """A `Where`, then `ElseWhere` statements."""
    last: int
    end_label: int | None


@node
class SelectConstruct(Node):
    index: int
    label: int | None
    stmt: Select
    branches: tuple[Branch, ...]
    last: int
    end_label: int | None


@node
class DoConstruct(Node):
    """The terminal statement of a labelled loop, unless it is `end do`, ends the innermost loop's body."""

    index: int
    label: int | None
    stmt: Do
    body: Body
    last: int
    end_label: int | None
    """The label of `end do`."""


@node
class BlockConstruct(Node):
    index: int
    label: int | None
    stmt: BlockStart
    declarations: tuple[Declared, ...]
    body: Body
    last: int
    end_label: int | None


@node
class Construct(Node):
    """`associate`, `forall`, `critical` or `change team`."""

    index: int
    label: int | None
    stmt: Associate | Forall | ImageBlock
    body: Body
    last: int
    end_label: int | None


@node
class OmpConstruct(Node):
    """A directive with what it applies to.

    A loop directive's body is one `DoConstruct`, or one `OmpConstruct` that transforms a loop. The body of
    `sections` is one `section` construct each, except for a first section without a directive.
    """

    index: int
    label: int | None
    stmt: Directive
    body: Body
    last: int
    end: Directive | None
    """The end directive, at `last`. Its clauses belong to the construct too."""
    metadirective: Directive | None = None
    """What was written, if `stmt` is only one of the variants that it may choose."""


@node
class BrokenConstruct(Node):
    """A construct that is unclosed, or whose own statements do not parse. Its meaning is unknown."""

    index: int
    label: int | None
    stmt: Stmt
    body: Body
    last: int


Executable = (
    Simple
    | IfConstruct
    | WhereConstruct
    | SelectConstruct
    | DoConstruct
    | BlockConstruct
    | Construct
    | OmpConstruct
    | BrokenConstruct
)
Body = tuple[Executable, ...]


@node
class UnitTree(Node):
    body: Body
    problems: tuple[Problem, ...]
    """Of the whole unit, its specification part included."""
    last: int
    """The index of the unit's `end` statement."""
    end_label: int | None


_BRANCHING = (IfConstruct, WhereConstruct, SelectConstruct)


def nested_in(node: Executable | Branch) -> tuple[Executable | Branch, ...]:
    if isinstance(node, Simple):
        return ()
    return node.branches if isinstance(node, _BRANCHING) else node.body


def constructs_in(body: Iterable[Executable | Branch]) -> list[Executable | Branch]:
    """The nodes that hold others, at any depth, the outer ones first."""
    found = [child for child in body if type(child) is not Simple]
    for outer in found:
        found += [child for child in nested_in(outer) if type(child) is not Simple]
    return found


def last_index(part: Executable | Declared | Branch | Specification) -> int:
    """Of the last statement that belongs to it."""
    if isinstance(part, Branch):
        return last_index(part.body[-1]) if part.body else part.index
    return part.index if isinstance(part, Simple | Specification) else part.last
