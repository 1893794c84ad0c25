"""What the last checked run found and copied, kept at the right lines while the user edits.

It holds the text of each file as it last saw it. A new text is compared with that, so typing, an undo, a
discarded buffer and a change on disk are all the same to it. It never changes, so both threads may hold it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from pathlib import Path

from compiler_core.results import Diagnostic, Fix, Span
from compiler_core.runtime.recording import Transfer
from omp_lsp.common.text import line_at

_MOST_LINES_COMPARED = 5000
"""Comparing takes more than linear time. A longer change counts as one block."""


@dataclass(frozen=True)
class LastRun:
    program: Path
    texts: Mapping[Path, list[str]]
    transfers: tuple[tuple[Path, int, Transfer], ...]
    """With the file and the line of each one's directive."""
    findings: tuple[Diagnostic, ...] = ()

    def following(self, path: Path, lines: list[str]) -> LastRun:
        if self.texts.get(path, lines) == lines:
            return self
        change = _Change(path, self.texts[path], lines)
        return LastRun(
            self.program,
            {**self.texts, path: lines},
            tuple(
                (file, change.line(line) if file == path else line, made)
                for file, line, made in self.transfers
            ),
            tuple(map(change.finding, self.findings)),
        )


def _alike(first: Iterable[str], second: Iterable[str]) -> int:
    """How many items both start with."""
    return sum(takewhile(bool, map(eq, first, second)))


def _ends_alike(old: list[str] | str, new: list[str] | str) -> tuple[int, int]:
    head = _alike(old, new)
    return head, _alike(reversed(old[head:]), reversed(new[head:]))


class _Change:
    def __init__(self, path: Path, old: list[str], new: list[str]) -> None:
        self._path, self._old, self._new = path, old, new
        head, tail = _ends_alike(old, new)
        before, after = old[head : len(old) - tail], new[head : len(new) - tail]
        blocks = [(0, 0, len(after))]
        if len(before) + len(after) <= _MOST_LINES_COMPARED:
            # Without their blanks, so that a line which is indented anew is still itself.
            matcher = SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)])
            blocks = [(start, first, stop) for _, start, _, first, stop in matcher.get_opcodes()]
        self._blocks = [
            (0, 0, head),
            *((head + start, head + first, head + stop) for start, first, stop in blocks),
            (len(old) - tail, len(new) - tail, len(new)),
        ]
        """Where each run of lines started, and the lines that stand in its place now."""

    def line(self, line: int) -> int:
        """What stood on a deleted line goes to the next."""
        start, first, stop = self._blocks[bisect_right(self._blocks, line, key=lambda block: block[0]) - 1]
        return max(0, min(first + line - start, max(first, stop - 1), len(self._new) - 1))

    def span(self, span: Span) -> Span:
        if span.path != self._path:
            return span
        line, end_line = self.line(span.line), self.line(span.end_line)
        column, end_column = (
            self._column(span.line, span.column),
            self._column(span.end_line, span.end_column),
        )
        if column is None or end_column is None or (line, column) > (end_line, end_column):
            text = line_at(self._new, line)
            return Span(span.path, line, len(text) - len(text.lstrip()), line, len(text))
        return Span(span.path, line, column, end_line, end_column)

    def _column(self, line: int, column: int) -> int | None:
        """None within the part of the line that has changed."""
        old, new = line_at(self._old, line), line_at(self._new, self.line(line))
        head, tail = _ends_alike(old, new)
        if column <= head or old == new:
            return column
        return column + len(new) - len(old) if column >= len(old) - tail else None

    def finding(self, finding: Diagnostic) -> Diagnostic:
        related = tuple(replace(note, span=self.span(note.span)) for note in finding.related)
        return replace(finding, span=self.span(finding.span), related=related, fix=self._fix(finding.fix))

    def _fix(self, fix: Fix | None) -> Fix | None:
        """It is dropped once the lines around its edits change, as they do when it is applied."""
        for span in (edit.span for edit in (fix.edits if fix else ()) if edit.span.path == self._path):
            first, count = max(span.line - 1, 0), span.end_line - span.line + 2
            if self._old[first:][:count] != self._new[self.line(first) :][:count]:
                return None
        return fix and replace(
            fix, edits=tuple(replace(edit, span=self.span(edit.span)) for edit in fix.edits)
        )
