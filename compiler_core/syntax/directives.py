"""Nodes for OpenMP directives. Fortran in a clause is an `Expr`; OpenMP's own vocabulary is a `Word`."""

from __future__ import annotations

from compiler_core.syntax.expressions import Expr, Name, TypeSpec
from compiler_core.syntax.tree import Node, node


@node
class Word(Node):
    """A keyword, operator or identifier of OpenMP, such as `tofrom`, `+`, `target data` or `mapper(id)`."""

    text: str
    args: tuple[Argument, ...]
    start: int
    end: int


@node
class Binding(Node):
    """A variable that the directive itself declares: an iterator with its range, or a mapper's variable."""

    name: Name
    type: TypeSpec | None
    range: Expr | None
    start: int
    end: int


@node
class Clause(Node):
    """`map(always, to: a, b)` has the modifiers `always` and `to`, and the arguments `a` and `b`.

    Modifiers on either side of the arguments are kept together. A common block is a `Name` like `/block/`.
    """

    name: str
    modifiers: tuple[Argument, ...]
    args: tuple[Argument, ...]
    start: int
    end: int


@node
class Directive(Node):
    leaves: tuple[str, ...]
    """Keys of `spec.directives.DIRECTIVES`: `("target", "teams")`, or `("target data",)`."""
    is_end: bool
    args: tuple[Argument, ...]
    """What stands in parentheses after the name."""
    clauses: tuple[Clause, ...]
    start: int
    end: int
    """`start` and `end` cover the name only."""

    @property
    def name(self) -> str:
        return " ".join(self.leaves)

    def clause(self, name: str) -> Clause | None:
        return next((clause for clause in self.clauses if clause.name == name), None)


Argument = Expr | Word | Binding | TypeSpec | Directive
