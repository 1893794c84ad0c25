"""Nodes for executable statements. A `name` field is the construct's name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from compiler_core.syntax.declarations import SpecificationStmt
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.expressions import Constant, Expr, Keyword, Name, TypeSpec, Unary
from compiler_core.syntax.tree import Node, node


@node
class Assignment(Node):
    """Also a statement function, which only name resolution can tell apart."""

    target: Expr
    value: Expr


@node
class PointerAssignment(Node):
    target: Expr
    value: Expr


@node
class Call(Node):
    procedure: Expr
    args: tuple[Expr, ...]
    chevrons: tuple[Expr, ...] = ()
    """CUDA Fortran's `<<<grid, block>>>`."""


@node
class Allocate(Node):
    type: TypeSpec | None
    args: tuple[Expr, ...]
    """The objects, then options such as `stat=` as `Keyword` nodes."""


@node
class Io(Node):
    keyword: str
    """`read`, `write`, `print`, `open`, `close`, `inquire`, `rewind`, `backspace`, `endfile`, ..."""
    controls: tuple[Expr, ...]
    """The format of `print` and of a `read` without parentheses is `Keyword("fmt", ...)`."""
    items: tuple[Expr, ...] = ()


@node
class Jump(Node):
    keyword: Literal["exit", "cycle"]
    name: str | None


@node
class Goto(Node):
    labels: tuple[int, ...]
    selector: Expr | None = None
    form: Literal["plain", "computed", "assigned", "arithmetic"] = "plain"


@node
class Action(Node):
    """Any other simple statement: `continue`, `return`, `stop`, `error stop`, `deallocate`, `sync all`..."""

    keyword: str
    args: tuple[Expr, ...] = ()


@node
class Format(Node):
    text: str
    """With its outer parentheses."""


@node
class Bounds(Node):
    variable: Name
    low: Expr
    high: Expr
    step: Expr | None


@node
class While(Node):
    condition: Expr


@node
class Locality(Node):
    kind: str
    """`local`, `local_init`, `shared`, `default` or `reduce`."""
    names: tuple[Name, ...]
    operator: str | None = None


@node
class Concurrent(Node):
    """The header of `do concurrent` or `forall`."""

    type: TypeSpec | None
    ranges: tuple[Bounds, ...]
    mask: Expr | None
    locality: tuple[Locality, ...] = ()


@node
class IfStatement(Node):
    condition: Expr
    action: Stmt


@node
class WhereStatement(Node):
    mask: Expr
    action: Stmt


@node
class ForallStatement(Node):
    control: Concurrent
    action: Stmt


@node
class Do(Node):
    control: Bounds | While | Concurrent | None
    terminal: int | None = None
    """The label in `do 10 i = ...`."""
    name: str | None = None


@node
class IfThen(Node):
    condition: Expr
    name: str | None = None


@node
class Else(Node):
    """`else`, or `else if` when it has a condition."""

    condition: Expr | None
    name: str | None = None


@node
class Select(Node):
    kind: Literal["case", "type", "rank"]
    selector: Expr
    alias: Name | None = None
    name: str | None = None


@node
class Case(Node):
    """`case`, `rank`, `type is` or `class is`. A default has neither values nor a type."""

    kind: Literal["case", "rank", "type", "class"]
    values: tuple[Expr, ...] = ()
    type: TypeSpec | None = None
    name: str | None = None


@node
class Where(Node):
    mask: Expr
    name: str | None = None


@node
class ElseWhere(Node):
    mask: Expr | None
    name: str | None = None


@node
class Forall(Node):
    control: Concurrent
    name: str | None = None


@node
class Association(Node):
    alias: Name
    selector: Expr


@node
class Associate(Node):
    associations: tuple[Association, ...]
    name: str | None = None


@node
class BlockStart(Node):
    name: str | None = None


@node
class ImageBlock(Node):
    """`critical` or `change team`."""

    kind: Literal["critical", "team"]
    args: tuple[Expr, ...] = ()
    associations: tuple[Association, ...] = ()
    name: str | None = None


@node
class End(Node):
    kind: str
    """The words after `end`, such as `do` or `block data`. Empty for a bare `end`."""
    name: str | None = None


@node
class BadStatement(Node):
    """A statement or directive that does not parse, and what it seems to have been meant as."""

    message: str
    start: int
    end: int
    code: Literal["syntax-error", "limit-exceeded"] = "syntax-error"
    role: Literal["action", "declaration", "opener", "divider", "closer", "directive", "unknown"] = "unknown"
    construct: str = ""
    """For an opener, divider or closer, the words after its `end`. For a directive, its name if known."""
    names: tuple[str, ...] = ()
    """Every word in it, since it may have been meant to declare any of them. An opener's own name, or
    an empty string, comes first."""
    terminal: int | None = None
    """The label that a broken `do` names."""


ExecutableStmt = (
    Assignment
    | PointerAssignment
    | Call
    | Allocate
    | Io
    | Jump
    | Goto
    | Action
    | IfStatement
    | WhereStatement
    | ForallStatement
)
Opener = Do | IfThen | Select | Where | Forall | Associate | BlockStart | ImageBlock
Divider = Else | Case | ElseWhere
Stmt = SpecificationStmt | ExecutableStmt | Opener | Divider | End | Format | Directive | BadStatement


def is_include(stmt: Stmt) -> bool:
    """An `include` line is left as a statement only when its file is missing."""
    return isinstance(stmt, Action) and stmt.keyword == "include"


def action_of(statement: Stmt | None) -> Stmt | None:
    """What an `if` statement does. Any other statement is its own action."""
    return statement.action if isinstance(statement, IfStatement) else statement


def _as_labels(given: Iterable[Expr]) -> tuple[int, ...]:
    return tuple(
        int(label.value) for label in given if isinstance(label, Constant) and label.category == "integer"
    )


def alternate_returns(args: Iterable[Expr]) -> tuple[int, ...]:
    return _as_labels(arg.operand for arg in args if isinstance(arg, Unary) and arg.operator == "*")


def branch_labels(statement: Stmt | None) -> tuple[int, ...]:
    """Those that it may go to, as an I/O statement does on an error or at the end of a file."""
    match statement:
        case Goto(labels):
            return labels
        case Call(args=args):
            return alternate_returns(args)
        case Io(controls=controls):
            named = (control for control in controls if isinstance(control, Keyword))
            return _as_labels(control.value for control in named if control.name in ("err", "end", "eor"))
    return ()
