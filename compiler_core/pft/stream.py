"""A unit's statements, parsed as they are read, and the problems found on the way."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from compiler_core.pft.nodes import Problem, Simple
from compiler_core.pft.numbering import Statements
from compiler_core.project import limits
from compiler_core.source.model import Statement
from compiler_core.syntax.declarations import Declaration, Header
from compiler_core.syntax.parser import parse, parse_without_headers
from compiler_core.syntax.statements import Stmt


class NestedTooDeeply(Exception):
    pass


class Stream:
    def __init__(self, statements: Statements) -> None:
        self.statements = statements
        self.position = 0
        self.misplaced: list[Problem] = []
        """Problems of structure, as opposed to statements that do not parse."""
        self._depth = 0

    @property
    def index(self) -> int:
        return self.statements.indices[self.position]

    @property
    def previous_index(self) -> int:
        return self.statements.indices[self.position - 1]

    @property
    def current(self) -> Statement:
        return self.statements.in_order[self.position]

    def peek(self, ahead: int = 0) -> Stmt | None:
        position, statements = self.position + ahead, self.statements.in_order
        return parse(statements[position]) if position < len(statements) else None

    def peek_inside_unit(self) -> Stmt | None:
        """Like `peek`, where no procedure can start."""
        stmt = self.peek()
        if isinstance(stmt, Header) and stmt.type and self.current.fixed:
            plain = parse_without_headers(self.current)
            return plain if isinstance(plain, Declaration) else stmt
        return stmt

    def take(self, stmt: Stmt) -> Simple:
        """Move past `stmt`, which was just peeked at."""
        taken = Simple(self.index, self.current.label, stmt)
        self.position += 1
        return taken

    def problem(self, index: int, message: str, code: str = "syntax-error") -> Problem:
        return Problem(index, 0, len(self.statements[index].text), code, message)

    def complain(self, index: int, message: str) -> None:
        self.misplaced.append(self.problem(index, message))

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth == limits.CONSTRUCT_DEPTH:
            raise NestedTooDeeply
        self._depth += 1
        yield
        self._depth -= 1
