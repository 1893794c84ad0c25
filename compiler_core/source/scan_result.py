"""What scanning a file yields: statements, macro definitions, problems and checkpoints.

Each is listed by the line of the user's file that gave it, so that after an edit `ScanResult.spliced` can
replace the results of a range of lines and move the later ones down.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import field
from pathlib import Path
from typing import Generic, TypeVar

from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.records import NamedTuple, mutable
from compiler_core.source.branches import Branches, Switches
from compiler_core.source.layout import Fragment, Layout
from compiler_core.source.macros import Macro
from compiler_core.source.model import Statement

T = TypeVar("T")


@mutable
class ByLine(Generic[T]):
    """Items in the order in which they were read, each with a line of the user's file."""

    lines: list[int] = field(default_factory=list)
    items: list[T] = field(default_factory=list)

    def add(self, line: int, item: T) -> None:
        self.lines.append(line)
        self.items.append(item)

    def __iter__(self) -> Iterator[tuple[int, T]]:
        return zip(self.lines, self.items, strict=True)

    def between(self, start: int, end: int) -> slice:
        return slice(bisect_left(self.lines, start), bisect_left(self.lines, end))

    def spliced(self, start: int, end: int, middle: ByLine[T], shift: int) -> ByLine[T]:
        """With `middle` for the items of lines `start` to `end`, and the later ones moved down by `shift`."""
        old = self.between(start, end)
        later = self.lines[old.stop :]
        lines = (
            self.lines[: old.start] + middle.lines + ([line + shift for line in later] if shift else later)
        )
        return ByLine(lines, replaced(self.items, old, middle.items))


def replaced(items: list[T], old: slice, new: list[T]) -> list[T]:
    result = items.copy()
    result[old] = new
    return result


class Definition(NamedTuple):
    name: str
    macro: Macro | None
    """None for `#undef`."""


class Dormant(NamedTuple):
    """A `#define` that the preprocessor skips."""

    text: str
    """What follows `#define`."""
    branches: Branches


class HiddenTarget(NamedTuple):
    """A target directive that other macros would give."""

    switches: Switches
    is_region: bool


class Problem(NamedTuple):
    layout: Layout
    length: int
    code: str
    message: str


def problem_at(
    anchor: int, origin: Fragment, length: int, message: str, code: str = "syntax-error"
) -> Problem:
    return Problem(Layout(anchor, (origin.moved(origin.offset, 0),)), length, code, message)


class Included(NamedTuple):
    path: Path
    text: str


IncludeKey = tuple[str, Path]
"""The name as written, and the file that holds the line."""


@mutable
class WorkDone:
    """Work done so far, which the limits bound."""

    macro_characters: int = 0
    includes: int = 0
    included_lines: int = 0
    included_characters: int = 0
    included_code_lines: int = 0

    def expand(self, characters: int) -> None:
        self.macro_characters += characters
        if self.macro_characters > limits.MACRO_CHARACTERS:
            raise LimitExceeded(f"its macros expand to more than {limits.MACRO_CHARACTERS:,} characters")

    def include(self, lines: int, characters: int) -> None:
        self.includes += 1
        self.included_lines += lines
        self.included_characters += characters
        for amount, limit, unit in (
            (self.includes, limits.INCLUDES, "files"),
            (self.included_lines, limits.INCLUDED_LINES, "lines"),
            (self.included_characters, limits.INCLUDED_CHARACTERS, "characters"),
        ):
            if amount > limit:
                raise LimitExceeded(f"it includes more than {limit:,} {unit}")

    def include_code_line(self) -> None:
        self.included_code_lines += 1
        if self.included_code_lines > limits.INCLUDED_CODE_LINES:
            raise LimitExceeded(f"it includes more than {limits.INCLUDED_CODE_LINES:,} lines of code")


@mutable
class ScanResult:
    """Filled while a stretch of lines is read, and never changed afterwards."""

    statements: ByLine[Statement] = field(default_factory=ByLine)
    layouts: list[Layout | int] = field(default_factory=list)
    """One for each statement. A number is the column of a statement copied from its one line."""
    checkpoints: list[Branches | None] = field(default_factory=list)
    """For each line, the branches around it if reading can start there, as nothing is half read."""
    definitions: ByLine[Definition] = field(default_factory=ByLine)
    dormant: ByLine[Dormant] = field(default_factory=ByLine)
    hidden_targets: ByLine[HiddenTarget] = field(default_factory=ByLine)
    problems: ByLine[Problem] = field(default_factory=ByLine)
    openings: ByLine[tuple[int, Problem]] = field(default_factory=ByLine)
    """For each `#if`, its depth and what to report if it is never closed."""
    line_uses: ByLine[None] = field(default_factory=ByLine)
    """Where `__LINE__` was expanded."""
    missing_headers: ByLine[str] = field(default_factory=ByLine)
    cut_short: ByLine[Statement] = field(default_factory=ByLine)
    """Statements whose last lines the preprocessor skips."""
    includes: dict[IncludeKey, Included | None] = field(default_factory=dict)
    unclosed: int = 0
    """How many `#if` are open at the end of the file."""
    work: WorkDone = field(default_factory=WorkDone)

    def add(self, line: int, statement: Statement, layout: Layout | int) -> None:
        self.statements.lines.append(line)
        self.statements.items.append(statement)
        self.layouts.append(layout)

    def spliced(self, start: int, end: int, middle: ScanResult, shift: int) -> ScanResult:
        """With `middle` for what lines `start` to `end` gave."""
        return ScanResult(
            self.statements.spliced(start, end, middle.statements, shift),
            replaced(self.layouts, self.statements.between(start, end), middle.layouts),
            replaced(self.checkpoints, slice(start, end), middle.checkpoints),
            self.definitions.spliced(start, end, middle.definitions, shift),
            self.dormant.spliced(start, end, middle.dormant, shift),
            self.hidden_targets.spliced(start, end, middle.hidden_targets, shift),
            self.problems.spliced(start, end, middle.problems, shift),
            self.openings.spliced(start, end, middle.openings, shift),
            self.line_uses.spliced(start, end, middle.line_uses, shift),
            self.missing_headers.spliced(start, end, middle.missing_headers, shift),
            self.cut_short.spliced(start, end, middle.cut_short, shift),
            self.includes | middle.includes,
            self.unclosed if end < len(self.checkpoints) else middle.unclosed,
            middle.work,
        )
