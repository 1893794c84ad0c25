"""Nodes for OpenMP directives. Fortran in a clause is an `Expr`; OpenMP's own vocabulary is a `Word`."""

from __future__ import annotations

from typing import NewType

from compiler_core.spec.names import ClauseName, DirectiveName
from compiler_core.syntax.expressions import Expr, Name, TypeSpec
from compiler_core.syntax.tree import Node, node

CompoundName = NewType("CompoundName", str)
"""Such as `target teams`. It is for messages: to test for one, compare `Directive.leaves`."""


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

    name: ClauseName
    modifiers: tuple[Argument, ...]
    args: tuple[Argument, ...]
    start: int
    end: int


@node
class Directive(Node):
    leaves: tuple[DirectiveName, ...]
    """Keys of `spec.directives.DIRECTIVES`: `("target", "teams")`, or `("target data",)`."""
    is_end: bool
    args: tuple[Argument, ...]
    """What stands in parentheses after the name."""
    clauses: tuple[Clause, ...]
    start: int
    end: int
    """`start` and `end` cover the name only."""

    @property
    def name(self) -> DirectiveName | CompoundName:
        return self.leaves[0] if len(self.leaves) == 1 else CompoundName(" ".join(self.leaves))

    def clause(self, name: ClauseName) -> Clause | None:
        return next((clause for clause in self.clauses if clause.name == name), None)


Argument = Expr | Word | Binding | TypeSpec | Directive
