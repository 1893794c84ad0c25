"""Turns lines of code into statements.

Lines are collected in a `PendingStatement` until the statement is known to be complete: in free form at a
line without `&`, and in fixed form only when the next statement starts. They are then joined, macros are
expanded, and the text is split at semicolons. Expansion comes after joining because the arguments of a macro
may span lines, and before splitting because a macro may hold several statements.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import field

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.records import mutable
from compiler_core.source.forms import Head, Row, fixed_field, join_fixed
from compiler_core.source.layout import SENTINEL_OFFSET, Fragment, Layout, Located, concatenated
from compiler_core.source.literals import OpenLiteral, mask
from compiler_core.source.macros import PreprocessorError
from compiler_core.source.model import Kind, Statement
from compiler_core.source.preprocessor import Preprocessor
from compiler_core.source.scan_result import ScanResult, problem_at

INCLUDE_LINE = regex(r"""\s*include\s*(?:"([^"]+)"|'([^']+)')\s*(?:!.*)?""", re.IGNORECASE)

_COST_OF_A_ROW = 72
_LABEL = regex(r"([0-9]{1,5})\s+(?=\S)")
_SENTINEL = regex(r"!\$(omp)?\s", re.IGNORECASE)


@mutable
class PendingStatement:
    """A statement whose lines are still being collected."""

    anchor: int
    kind: Kind
    label: int | None
    sentinel: Fragment
    rows: list[Row] = field(default_factory=list)
    literal: OpenLiteral = 0
    masked_rows: int = 0
    """In fixed form, how many rows `literal` accounts for. It is seldom needed before the end."""
    expanded: Located | PreprocessorError | None = None
    """Kept when the macros are about to change while a continuation line may still come."""
    missing_includes: list[Located] = field(default_factory=list)
    lacks_lines: bool = False
    """A missing include held some of its lines."""
    line_count: int = 0
    cut_at: int = 0
    """How deep in `#if` a skipped line is that would have been its last, if there is one."""


class Assembler:
    def __init__(
        self,
        preprocessor: Preprocessor,
        scanned: ScanResult,
        include: Callable[[str, Fragment, int], bool],
        *,
        fixed: bool,
        width: int | None,
    ) -> None:
        """`include` reads the file of an include line, given its name, place and length, if it is found."""
        self._preprocessor = preprocessor
        self._scanned = scanned
        self._include = include
        self._fixed = fixed
        self._width = width
        self.pending: PendingStatement | None = None

    def add(self, text: str, head: Head, origin: Fragment) -> None:
        """Takes a line that is not a comment. `origin` is the place of its first column."""
        pending = self.pending
        if pending and pending.kind != head.kind and not self._fixed:
            self.finish()
        elif pending and (pending.kind != head.kind or (self._fixed and not head.continues)):
            self.flush()
        if self.pending is None:
            if head.continues:
                self._report_stray_continuation(text, head, origin)
                return
            sentinel = origin.moved(head.sentinel, SENTINEL_OFFSET)
            self.pending = PendingStatement(self._preprocessor.line, head.kind, head.label, sentinel)
        pending = self.pending
        pending.expanded, pending.lacks_lines = None, bool(pending.missing_includes)
        if self._fixed or len(self._preprocessor.branches) >= pending.cut_at:
            pending.cut_at = 0
        pending.line_count += 1
        if pending.line_count > limits.STATEMENT_LINES:
            raise LimitExceeded(f"a statement is longer than {limits.STATEMENT_LINES:,} lines")
        row = Row(text[head.start :], origin.moved(head.start, 0))
        if self._fixed:
            pending.rows.append(row)
            if not head.continues and INCLUDE_LINE.fullmatch(row.text):
                self.flush()
        else:
            self._add_free(pending, row, head)

    def skip(self, text: str, head: Head) -> None:
        """Takes a line of an inactive branch, while a statement is open."""
        pending, branches = self.pending, self._preprocessor.branches
        if pending and pending.kind == head.kind and not any(branch.rival for branch in branches):
            ends = head.continues if self._fixed else not mask(text, 0, head.start)[0].rstrip().endswith("&")
            pending.cut_at = len(branches) if ends else pending.cut_at

    def _add_free(self, pending: PendingStatement, row: Row, head: Head) -> None:
        masked, literal = mask(row.text, pending.literal)
        code = row.text[: len(masked)].rstrip()
        goes_on = code.endswith("&") or (code.endswith("\\") and not literal)
        if pending.rows and not (head.continues or pending.literal or code[:1].isspace()):
            pending.rows.append(Row(" ", row.origin))
        if goes_on:
            code = code[:-1]
            pending.literal = mask(code, pending.literal)[1] if literal else 0
        pending.rows.append(Row(code, row.origin))
        if not goes_on and (pending.literal or not self._preprocessor.ends_in_ampersand(pending.rows[-1])):
            self.flush()

    def open_literal(self) -> OpenLiteral:
        """What the lines so far leave open."""
        pending = self.pending
        if pending and self._fixed:
            for row in pending.rows[pending.masked_rows :]:
                pending.literal = mask(fixed_field(row.text, self._width), pending.literal)[1]
            pending.masked_rows = len(pending.rows)
        return pending.literal if pending else 0

    def _report_stray_continuation(self, text: str, head: Head, origin: Fragment) -> None:
        column = len(text) - len(text.lstrip())
        if head.kind == "omp" and not self._fixed:
            code, message = (
                "ignored-directive",
                "this line is a comment, as the one before does not end in `&`",
            )
        else:
            code, message = "syntax-error", "column 6 marks a continuation, but there is nothing to continue"
        line = self._preprocessor.line
        problem = problem_at(line, origin.moved(column, 0), len(text.strip()), message, code)
        self._scanned.problems.add(line, problem)

    def add_missing_include(self, name: str, origin: Fragment, length: int) -> None:
        """A `#include` that was not found becomes an include line, so that later stages know of it."""
        text = "include '" + name.replace("'", "''") + "'"
        end = origin.moved(length - 1, len(text) - 1)
        located = Located(text, [origin, end])
        if self.pending:
            self.pending.missing_includes.append(located)
        else:
            self._emit_whole(self._preprocessor.line, located)

    def fix_macros(self) -> None:
        """Expands the statement so far, as the macros that it uses are about to change."""
        if self._fixed and self.pending and self.pending.expanded is None:
            self._scanned.work.expand(_COST_OF_A_ROW * len(self.pending.rows))
            self.pending.expanded = self._expanded(self.pending)

    def finish(self) -> None:
        """Ends the statement where no further line can belong to it."""
        pending = self.pending
        if pending and not (self._fixed or pending.missing_includes or pending.cut_at):
            text, origin = pending.rows[-1]
            wanted = "`!$omp` line" if pending.kind == "omp" else "line of the statement"
            message = f"this `&` needs another {wanted} after it"
            self._scanned.problems.add(
                pending.anchor, problem_at(pending.anchor, origin.moved(len(text), 0), 1, message)
            )
        self.flush()

    def flush(self) -> None:
        pending, self.pending = self.pending, None
        if pending is None:
            return
        located = pending.expanded or self._expanded(pending)
        if isinstance(located, PreprocessorError):
            text, origin = pending.rows[0]
            first = origin.moved(len(text) - len(text.lstrip()), 0)
            problem = problem_at(pending.anchor, first, len(text.strip()), str(located))
            self._scanned.problems.add(pending.anchor, problem)
        elif not pending.lacks_lines:
            self._emit_all(pending, located)
        for missing in pending.missing_includes:
            self._emit_whole(pending.anchor, missing)

    def _expanded(self, pending: PendingStatement) -> Located | PreprocessorError:
        located = join_fixed(pending.rows, self._width) if self._fixed else concatenated(pending.rows)
        limits.check_length("a statement", len(located.text))
        if not self._preprocessor.mentions_macro(located.text):
            return located
        is_continued = not self._fixed and pending.line_count > 1
        try:
            expanded = self._preprocessor.expand(located, is_continued)
        except PreprocessorError as error:
            return error.with_traceback(None)
        limits.check_length("a statement", len(expanded.text))
        return expanded

    def _emit_all(self, pending: PendingStatement, located: Located) -> None:
        label = pending.label
        for kind, start, end, sentinel in _parts(located.text, pending.kind):
            written = located.text[start:end]
            text = written.strip()
            start += len(written) - len(written.lstrip())
            if kind == "fortran" and label is None and (match := _LABEL.match(text)):
                label, text, start = int(match[1]), text[match.end() :], start + match.end()
            if text or kind == "omp":
                fragments = located.excerpt(start, start + len(text))
                if kind == "omp":
                    made = (
                        None if sentinel is None else located.excerpt(sentinel, sentinel, SENTINEL_OFFSET)[0]
                    )
                    fragments.insert(0, made or pending.sentinel)
                include = INCLUDE_LINE.fullmatch(text) if kind == "fortran" else None
                if not (include and self._include(include[1] or include[2], fragments[0], len(text))):
                    statement = Statement(text, label, kind, self._fixed)
                    self._emit(pending.anchor, statement, fragments)
                    if pending.cut_at:
                        self._scanned.cut_short.add(pending.anchor, statement)
            label = None

    def _emit_whole(self, anchor: int, located: Located) -> None:
        self._emit(anchor, Statement(located.text, fixed=self._fixed), list(located.fragments))

    def _emit(self, anchor: int, statement: Statement, fragments: list[Fragment]) -> None:
        self._scanned.add(anchor, statement, Layout(anchor, tuple(fragments)))


def _parts(text: str, kind: Kind) -> Iterator[tuple[Kind, int, int, int | None]]:
    """Each statement's kind, start and end in joined text, and the offset of a sentinel that a macro made."""
    if ";" not in text and "!" not in text:
        yield kind, 0, len(text), None
        return
    start, sentinel = 0, None
    while True:
        masked = mask(text, 0, start)[0]
        parts = masked.split(";") if kind == "fortran" else [masked]
        for part in parts:
            yield kind, start, start + len(part), sentinel
            start += len(part) + 1
        match = _SENTINEL.match(text, start - 1)
        if match is None or kind == "omp" or parts[-1].strip():
            return
        kind, start, sentinel = "omp" if match[1] else "fortran", match.end(), match.start()
