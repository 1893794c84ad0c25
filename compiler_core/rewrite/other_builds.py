"""Whether edits that suit the code as it is preprocessed now could be wrong with other macros.

The analysis sees one set of `#if` branches, so this reads the text. Each line has a guard: the conditions
that let it through. A line is foreign to an edit if a build can have the edit without it. Edits are in doubt
if their procedure has a foreign line that names one of their variables, or that belongs to the directive of
an OpenMP construct.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from compiler_core.pft.outline import outline
from compiler_core.query import Database, query
from compiler_core.results import Edit
from compiler_core.source.forms import fixed_head, free_head
from compiler_core.source.inactive import conditionals
from compiler_core.source.literals import mask
from compiler_core.source.reader import source_file

_Guard = frozenset[tuple[str, ...]]
"""For each `#if` around a line, its conditions down to the branch that holds the line."""

_CONSTRUCT = "!$omp"
_STANDS_ALONE = re.compile(
    r"\s*(?:target\s*(?:update|enter|exit)|declare|threadprivate|requires)", re.IGNORECASE
)


def _guards(lines: list[str]) -> Iterator[tuple[int, _Guard]]:
    """Each with the line from which it holds."""
    around: list[tuple[str, ...]] = []
    yield 0, frozenset()
    for _, after, text in conditionals(lines):
        condition = "".join(text[1:].split())
        if condition.lower().startswith("if"):
            around.append((condition,))
        elif around and condition.lower().startswith("endif"):
            around.pop()
        elif around:
            around[-1] += (condition,)
        yield after, frozenset(around)


def _words(line: str, is_fixed: bool) -> list[str]:
    head = fixed_head(line) if is_fixed else free_head(line, None)
    if head is None:
        return []
    code = mask(line, 0, head.start)[0]
    is_construct = head.kind == "omp" and not _STANDS_ALONE.match(code)
    return re.findall(r"\w+", code.lower()) + [_CONSTRUCT] * is_construct


class _Branches:
    def __init__(self, db: Database, path: Path) -> None:
        source = source_file(db, path)
        self._starts, self._guards = zip(*_guards(source.lines), strict=True)
        self._guarded: dict[str, dict[_Guard, list[int]]] = {}
        for number, line in enumerate(source.lines):
            if guard := self.guard(number):
                for word in _words(line, source.context.fixed):
                    self._guarded.setdefault(word, {}).setdefault(guard, []).append(number)
        starts = source.scanned.statements.lines
        self._pieces = sorted(
            (starts[start], starts[extent.ranges[0][0]], starts[extent.ranges[-1][1] - 1])
            for extent in outline(db, path).units.values()
            for start, stop in extent.ranges
            if start < stop
        )
        """Where each run of a unit's own statements starts, with the unit's first and last lines."""

    def guard(self, line: int) -> _Guard:
        guard: _Guard = self._guards[bisect_right(self._starts, line) - 1]
        return guard

    def has_foreign(self, word: str, own: _Guard, line: int) -> bool:
        """In the procedure that holds the line, or in those that it contains."""
        _, first, last = self._pieces[max(bisect_left(self._pieces, (line + 1,)) - 1, 0)]
        return any(
            not guard <= own and bisect_left(lines, first) < bisect_right(lines, last)
            for guard, lines in self._guarded.get(word, {}).items()
        )


@query
def _branches(db: Database, path: Path) -> _Branches:
    return _Branches(db, path)


def may_differ(db: Database, edits: Sequence[Edit], names: Iterable[str]) -> bool:
    """`names` are the variables on whose uses the edits rest."""
    words = [_CONSTRUCT, *map(str.lower, names)]
    for edit in edits:
        branches, line = _branches(db, edit.span.path), edit.span.line
        if any(branches.has_foreign(word, branches.guard(line), line) for word in words):
            return True
    return False
