"""Edits that put one nest of directives in the place of another, in the style of the first."""

from __future__ import annotations

import re
from collections.abc import Sequence

from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import DoConstruct, OmpConstruct, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database
from compiler_core.results import Edit, Span
from compiler_core.rewrite.style import (
    SENTINEL,
    end_of_line,
    has_code_after,
    is_include_line,
    is_upper_case,
    wrap_width,
    wrapped,
)
from compiler_core.sema.mentions import nodes_in
from compiler_core.source.inactive import conditionals
from compiler_core.source.reader import source_file
from compiler_core.xref.positions import last_line_of, line_of


class CannotRewrite(Exception):
    """Says why the directives cannot be rewritten."""


class DirectiveLayout:
    def __init__(self, db: Database, unit: UnitId, nest: Sequence[OmpConstruct]) -> None:
        self._db, self._unit, self._nest = db, unit, nest
        source = source_file(db, unit.path)
        self._lines, self._is_fixed = source.lines, source.context.fixed
        self._opening = self._block([construct.index for construct in nest])
        self._is_upper = is_upper_case(unit_statements(db, unit)[nest[0].index].text)
        written = SENTINEL.match(self._lines[self._opening.line])
        assert written
        self._sentinel = written[0]

    def cased(self, text: str) -> str:
        return text.upper() if self._is_upper else text

    def edits(self, openers: Sequence[str], closers: Sequence[str]) -> tuple[Edit, ...]:
        ends = [construct.last for construct in reversed(self._nest) if construct.end]
        closing = self._block(ends) if ends else self._after_loop()
        self._require_one_branch(closing.end_line)
        text = self._written([self.cased(f"end {name}") for name in closers])
        first = Edit(self._opening, self._written(openers))
        return (first, Edit(closing, text if ends else f"\n{text}")) if closers else (first,)

    def _block(self, indexes: Sequence[int]) -> Span:
        """The whole lines of these directives, which must hold nothing else that would be lost."""
        first, last = (
            line_of(self._db, self._unit, indexes[0]),
            last_line_of(self._db, self._unit, indexes[-1]),
        )
        rows = [row for row in self._lines[first : last + 1] if row.strip()]
        bodies = (row[6:] if self._is_fixed else SENTINEL.sub("", row, count=1) for row in rows)
        meant = (unit_statements(self._db, self._unit)[index].text for index in indexes)
        written, read = (re.sub(r"[\s&]", "", "".join(texts)) for texts in (bodies, meant))
        if written != read or not all(map(SENTINEL.match, rows)):
            raise CannotRewrite("a comment, a macro or a line of the preprocessor's is among the directives")
        return Span(self._unit.path, first, 0, last, len(self._lines[last]))

    def _after_loop(self) -> Span:
        node = self._nest[0]
        end = locate(self._db, Loc(self._unit, node.last))
        line = self._lines[end.end_line]
        loops = (
            inner
            for inner in nodes_in(unit_tree(self._db, self._unit).body)
            if isinstance(inner, DoConstruct)
        )
        is_shared = any(loop.index < node.index and loop.last == node.last for loop in loops)
        if is_shared or is_include_line(line) or has_code_after(line, end.end_column):
            raise CannotRewrite("no end directive can follow the construct's last statement")
        return end_of_line(end, self._lines)

    def _require_one_branch(self, last: int) -> None:
        depth = 0
        for _, _, text in conditionals(self._lines[self._opening.line : last]):
            word = text[1:].lstrip().lower()
            if not (depth or word.startswith("if")):
                depth = 1
                break
            depth += word.startswith("if") - word.startswith("endif")
        if depth:
            raise CannotRewrite("the construct starts and ends in different branches of the preprocessor's")

    def _written(self, directives: Sequence[str]) -> str:
        return "\n".join(map(self._wrapped, directives))

    def _wrapped(self, text: str) -> str:
        if len(self._sentinel) + len(text) >= wrap_width(self._is_fixed):
            text = re.sub(r",(?=\S)", ", ", text)  # So that a long list has somewhere to break.
        rows = wrapped(text, f"{self._sentinel} ", f"{self._sentinel}& ", self._is_fixed)
        if rows is None or ("\n" in rows and re.search("['\"]", text)):
            raise CannotRewrite("a line would be too long")
        return rows
