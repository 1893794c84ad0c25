"""Lines of code to statements: continuation, macro expansion, labels and semicolons."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from compiler_core.project import limits
from compiler_core.project.limits import LimitExceeded
from compiler_core.source.forms import Head, Row, fixed_field, join_fixed
from compiler_core.source.layout import SENTINEL_OFFSET, Fragment, Layout, Located, concatenated
from compiler_core.source.literals import OpenLiteral, mask
from compiler_core.source.macros import PreprocessorError
from compiler_core.source.model import Kind, Statement
from compiler_core.source.preprocessor import Preprocessor
from compiler_core.source.record import Record, problem_at

INCLUDE_LINE = re.compile(r"""\s*include\s*(?:"([^"]+)"|'([^']+)')\s*(?:!.*)?""", re.IGNORECASE)

_COST_OF_A_ROW = 72
_LABEL = re.compile(r"([0-9]{1,5})\s+(?=\S)")
_SENTINEL = re.compile(r"!\$(omp)?\s", re.IGNORECASE)


@dataclass(slots=True)
class Draft:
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
    has_gap: bool = False
    """A missing include held some of its lines."""
    line_count: int = 0
    cut_at: int = 0
    """How deep in `#if` a skipped line is that would have been its last, if there is one."""


class Assembler:
    def __init__(
        self,
        preprocessor: Preprocessor,
        record: Record,
        include: Callable[[str, Fragment, int], bool],
        *,
        fixed: bool,
        width: int | None,
    ) -> None:
        """`include` reads the file of an include line, given its name, place and length, if it is found."""
        self._preprocessor = preprocessor
        self._record = record
        self._include = include
        self._fixed = fixed
        self._width = width
        self.draft: Draft | None = None

    def add(self, text: str, head: Head, origin: Fragment) -> None:
        """Takes a line that is not a comment. `origin` is the place of its first column."""
        draft = self.draft
        if draft and draft.kind != head.kind and not self._fixed:
            self.finish()
        elif draft and (draft.kind != head.kind or (self._fixed and not head.continues)):
            self.flush()
        if self.draft is None:
            if head.continues:
                self._report_stray_continuation(text, head, origin)
                return
            sentinel = origin.moved(head.sentinel, SENTINEL_OFFSET)
            self.draft = Draft(self._preprocessor.line, head.kind, head.label, sentinel)
        draft = self.draft
        draft.expanded, draft.has_gap = None, bool(draft.missing_includes)
        if self._fixed or len(self._preprocessor.branches) >= draft.cut_at:
            draft.cut_at = 0
        draft.line_count += 1
        if draft.line_count > limits.STATEMENT_LINES:
            raise LimitExceeded(f"a statement is longer than {limits.STATEMENT_LINES:,} lines")
        row = Row(text[head.start :], origin.moved(head.start, 0))
        if self._fixed:
            draft.rows.append(row)
            if not head.continues and INCLUDE_LINE.fullmatch(row.text):
                self.flush()
        else:
            self._add_free(draft, row, head)

    def skip(self, text: str, head: Head) -> None:
        """Takes a line of an inactive branch, while a statement is open."""
        draft, branches = self.draft, self._preprocessor.branches
        if draft and draft.kind == head.kind and not any(branch.rival for branch in branches):
            ends = head.continues if self._fixed else not mask(text, 0, head.start)[0].rstrip().endswith("&")
            draft.cut_at = len(branches) if ends else draft.cut_at

    def _add_free(self, draft: Draft, row: Row, head: Head) -> None:
        masked, literal = mask(row.text, draft.literal)
        code = row.text[: len(masked)].rstrip()
        goes_on = code.endswith("&") or (code.endswith("\\") and not literal)
        if draft.rows and not (head.continues or draft.literal or code[:1].isspace()):
            draft.rows.append(Row(" ", row.origin))
        if goes_on:
            code = code[:-1]
            draft.literal = mask(code, draft.literal)[1] if literal else 0
        draft.rows.append(Row(code, row.origin))
        if not goes_on and (draft.literal or not self._preprocessor.ends_in_ampersand(draft.rows[-1])):
            self.flush()

    def open_literal(self) -> OpenLiteral:
        """What the lines so far leave open."""
        draft = self.draft
        if draft and self._fixed:
            for row in draft.rows[draft.masked_rows :]:
                draft.literal = mask(fixed_field(row.text, self._width), draft.literal)[1]
            draft.masked_rows = len(draft.rows)
        return draft.literal if draft else 0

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
        self._record.problems.add(line, problem)

    def add_missing_include(self, name: str, origin: Fragment, length: int) -> None:
        """A `#include` that was not found becomes an include line, which tells later stages of the gap."""
        text = "include '" + name.replace("'", "''") + "'"
        end = origin.moved(length - 1, len(text) - 1)
        located = Located(text, [origin, end])
        if self.draft:
            self.draft.missing_includes.append(located)
        else:
            self._emit_whole(self._preprocessor.line, located)

    def fix_macros(self) -> None:
        """Expands the statement so far, as the macros that it uses are about to change."""
        if self._fixed and self.draft and self.draft.expanded is None:
            self._record.effort.expand(_COST_OF_A_ROW * len(self.draft.rows))
            self.draft.expanded = self._expanded(self.draft)

    def finish(self) -> None:
        """Ends the statement where no further line can belong to it."""
        draft = self.draft
        if draft and not (self._fixed or draft.missing_includes or draft.cut_at):
            text, origin = draft.rows[-1]
            wanted = "`!$omp` line" if draft.kind == "omp" else "line of the statement"
            message = f"this `&` needs another {wanted} after it"
            self._record.problems.add(
                draft.anchor, problem_at(draft.anchor, origin.moved(len(text), 0), 1, message)
            )
        self.flush()

    def flush(self) -> None:
        draft, self.draft = self.draft, None
        if draft is None:
            return
        located = draft.expanded or self._expanded(draft)
        if isinstance(located, PreprocessorError):
            text, origin = draft.rows[0]
            first = origin.moved(len(text) - len(text.lstrip()), 0)
            problem = problem_at(draft.anchor, first, len(text.strip()), str(located))
            self._record.problems.add(draft.anchor, problem)
        elif not draft.has_gap:
            self._emit_all(draft, located)
        for missing in draft.missing_includes:
            self._emit_whole(draft.anchor, missing)

    def _expanded(self, draft: Draft) -> Located | PreprocessorError:
        located = join_fixed(draft.rows, self._width) if self._fixed else concatenated(draft.rows)
        limits.check_length("a statement", len(located.text))
        if not self._preprocessor.mentions_macro(located.text):
            return located
        is_continued = not self._fixed and draft.line_count > 1
        try:
            expanded = self._preprocessor.expand(located, is_continued)
        except PreprocessorError as error:
            return error.with_traceback(None)
        limits.check_length("a statement", len(expanded.text))
        return expanded

    def _emit_all(self, draft: Draft, located: Located) -> None:
        label = draft.label
        for kind, start, end, sentinel in _parts(located.text, draft.kind):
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
                    fragments.insert(0, made or draft.sentinel)
                include = INCLUDE_LINE.fullmatch(text) if kind == "fortran" else None
                if not (include and self._include(include[1] or include[2], fragments[0], len(text))):
                    statement = Statement(text, label, kind, self._fixed)
                    self._emit(draft.anchor, statement, fragments)
                    if draft.cut_at:
                        self._record.cut_short.add(draft.anchor, statement)
            label = None

    def _emit_whole(self, anchor: int, located: Located) -> None:
        self._emit(anchor, Statement(located.text, fixed=self._fixed), list(located.fragments))

    def _emit(self, anchor: int, statement: Statement, fragments: list[Fragment]) -> None:
        self._record.add(anchor, statement, Layout(anchor, tuple(fragments)))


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
