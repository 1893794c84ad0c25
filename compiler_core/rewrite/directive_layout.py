"""Edits that put one nest of directives in the place of another, in the style of the first."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import DoConstruct, OmpConstruct, UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database
from compiler_core.results import Edit, Span
from compiler_core.sema.mentions import nodes_in
from compiler_core.source.forms import FIXED_WIDTH, FREE_LIMIT
from compiler_core.source.inactive import conditionals
from compiler_core.source.reader import source_file
from compiler_core.xref.positions import last_line_of, line_of

SENTINEL = re.compile(r"[ \t]*[!c*]\$omp", re.IGNORECASE)
FREE_WIDTH = 100


class Unfit(Exception):
    """Says why the directives cannot be rewritten."""


class Layout:
    def __init__(self, db: Database, unit: UnitId, nest: Sequence[OmpConstruct]) -> None:
        self._db, self._unit, self._nest = db, unit, nest
        source = source_file(db, unit.path)
        self._lines, self._is_fixed = source.lines, source.context.fixed
        self._opening = self._block([each.index for each in nest])
        self._is_upper = unit_statements(db, unit)[nest[0].index].text[:2].isupper()
        written = SENTINEL.match(self._lines[self._opening.line])
        assert written
        self._sentinel = written[0]

    def cased(self, text: str) -> str:
        return text.upper() if self._is_upper else text

    def edits(self, openers: Sequence[str], closers: Sequence[str]) -> tuple[Edit, ...]:
        ends = [each.last for each in reversed(self._nest) if each.end]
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
        written, read = (re.sub(r"[\s&]", "", "".join(each)) for each in (bodies, meant))
        if written != read or not all(map(SENTINEL.match, rows)):
            raise Unfit("a comment, a macro or a line of the preprocessor's is among the directives")
        return Span(self._unit.path, first, 0, last, len(self._lines[last]))

    def _after_loop(self) -> Span:
        node = self._nest[0]
        end = locate(self._db, Loc(self._unit, node.last))
        line = self._lines[end.end_line]
        loops = (
            each for each in nodes_in(unit_tree(self._db, self._unit).body) if isinstance(each, DoConstruct)
        )
        is_shared = any(each.index < node.index and each.last == node.last for each in loops)
        is_included = re.match(r"\s*#?\s*include\b", line, re.IGNORECASE)
        if is_shared or is_included or line[end.end_column :].strip()[:1] not in ("", "!"):
            raise Unfit("no end directive can follow the construct's last statement")
        return Span(end.path, end.end_line, len(line), end.end_line, len(line))

    def _require_one_branch(self, last: int) -> None:
        depth = 0
        for _, _, text in conditionals(self._lines[self._opening.line : last]):
            word = text[1:].lstrip().lower()
            if not (depth or word.startswith("if")):
                depth = 1
                break
            depth += word.startswith("if") - word.startswith("endif")
        if depth:
            raise Unfit("the construct starts and ends in different branches of the preprocessor's")

    def _written(self, directives: Sequence[str]) -> str:
        return "\n".join(row for each in directives for row in self._rows(each))

    def _rows(self, text: str) -> Iterator[str]:
        width, limit = (FIXED_WIDTH, FIXED_WIDTH) if self._is_fixed else (FREE_WIDTH, FREE_LIMIT)
        further = "" if self._is_fixed else " &"
        # A blank after each comma gives a long list somewhere to break.
        spaced = re.sub(r",(?=\S)", ", ", text) if len(self._sentinel) + len(text) >= width else text
        *rows, last = textwrap.wrap(
            spaced,
            width - len(further),
            initial_indent=f"{self._sentinel} ",
            subsequent_indent=f"{self._sentinel}& ",
            expand_tabs=False,
            break_long_words=False,
            break_on_hyphens=False,
        )
        if max(map(len, (*rows, last))) + len(further) > limit or (rows and re.search("['\"]", text)):
            raise Unfit("a line would be too long")
        yield from (*(row + further for row in rows), last)
