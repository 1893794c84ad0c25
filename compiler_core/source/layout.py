"""Where each character of a statement came from.

A statement's text is a row of fragments. Each was either copied from a line, so that offsets map to columns
one for one, or made by a macro, so that all of it maps to the macro's use. `a = N + b` with a macro `N` has
three. Joining lines and expanding macros work on `Located` text, which carries its fragments along.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from pathlib import Path

from compiler_core.records import NamedTuple
from compiler_core.source.macros import Macro, Replacement

SENTINEL_OFFSET = -1

Position = tuple[int, int]


class Inclusion(NamedTuple):
    """An included file, and the line of the user's file that brought it in, directly or not."""

    path: Path
    line: int
    column: int
    end_column: int


class MacroUse(NamedTuple):
    macro: Macro
    end: Position


class Fragment(NamedTuple):
    """The text from `offset` to the next fragment: copied from a line, or made by a macro used there."""

    offset: int
    line: int
    column: int
    inclusion: Inclusion | None = None
    use: MacroUse | None = None

    def start_of(self, offset: int) -> Position:
        """The place of the character at `offset`, in the file that holds this fragment."""
        return self.line, self.column if self.use else self.column + offset - self.offset

    def end_of(self, offset: int) -> Position:
        """The place after the character before `offset`."""
        return self.use.end if self.use else self.start_of(offset)

    def moved(self, start: int, to: int) -> Fragment:
        """What is left of it from offset `start`, put at offset `to`."""
        return Fragment(to, *self.start_of(start), self.inclusion, self.use)


class Layout(NamedTuple):
    anchor: int
    """The line on which the statement began when it was read. Later edits may have moved it."""
    fragments: tuple[Fragment, ...]


class Located(NamedTuple):
    """Text with its fragments."""

    text: str
    fragments: Sequence[Fragment]

    def excerpt(self, start: int, end: int, to: int = 0) -> list[Fragment]:
        """The fragments of `text[start:end]`, for use at offset `to`."""
        first, last = index_at(self.fragments, start), index_at(self.fragments, max(start, end - 1))
        later = self.fragments[first + 1 : last + 1]
        return [
            self.fragments[first].moved(start, to),
            *(fragment.moved(fragment.offset, fragment.offset - start + to) for fragment in later),
        ]

    def replaced(self, replacements: Iterable[Replacement]) -> Located:
        parts: list[str] = []
        fragments: list[Fragment] = []
        copied = length = 0
        for start, end, text, macro in replacements:
            if start > copied:
                fragments += self.excerpt(copied, start, length)
                length += start - copied
            first, last = (self.fragments[index_at(self.fragments, offset)] for offset in (start, end - 1))
            use_end = last.end_of(end) if last.inclusion == first.inclusion else first.end_of(start + 1)
            use = first.use or MacroUse(macro, use_end)
            fragments.append(Fragment(length, *first.start_of(start), first.inclusion, use))
            parts += self.text[copied:start], text
            copied, length = end, length + len(text)
        if copied < len(self.text):
            fragments += self.excerpt(copied, len(self.text), length)
        return Located("".join(parts) + self.text[copied:], fragments)


def index_at(fragments: Sequence[Fragment], offset: int) -> int:
    return bisect_right(fragments, offset, key=attrgetter("offset")) - 1


def concatenated(pieces: Iterable[tuple[str, Fragment]]) -> Located:
    parts, fragments = [], []
    length = 0
    for text, origin in pieces:
        parts.append(text)
        fragments.append(origin.moved(origin.offset, length))
        length += len(text)
    return Located("".join(parts), fragments)
