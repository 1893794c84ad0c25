"""Turns a rule's remedy into edits of the text, in the style of the directive that it changes.

A remedy speaks of statements: replace these characters, add a clause, put a directive before or after. This
finds the lines and columns, copies the letter case and the sentinel, and continues a line that would grow too
long. "Add `private(t)`" to `!$OMP PARALLEL DO` gives `!$OMP PARALLEL DO PRIVATE(T)` if the code writes `T`.

There is no fix if one of the changes would touch text that comes from a macro or an included file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate, origins, statement_text
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.results import Edit, Fix, Span
from compiler_core.rewrite.privatising import privatised
from compiler_core.rewrite.proofs import is_proved
from compiler_core.rewrite.remedies import Change, Privatisation, Remedy
from compiler_core.rewrite.splicing import spliced
from compiler_core.rewrite.style import (
    SENTINEL,
    column_limit,
    end_of,
    end_of_line,
    has_code_after,
    is_include_line,
    is_upper_case,
    line_break,
    start_of,
)
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import fixed_code, fixed_head, free_head
from compiler_core.source.reader import source_file

_OTHER_DIRECTIVE = regex(r"(?:\s*!|[c*])(?:\$(?!omp)[a-z]+|[a-z]+\$)[\s&]*(.*)", re.IGNORECASE)
_COMPUTE = r"\s*(?:parallel|kernels|serial|loop|atomic)\b"
_OTHER_OPENER = regex(rf"{_COMPUTE}|kernel\s+do|ivdep|unroll|(?:no)?vector|simd|concurrent", re.IGNORECASE)
_OTHER_CLOSER = regex(rf"end{_COMPUTE}", re.IGNORECASE)


def fix_for(db: Database, proposed: Remedy | Privatisation) -> Fix | None:
    """None if it would touch a macro or an included file, or cannot be laid out."""
    remedy = privatised(db, proposed) if isinstance(proposed, Privatisation) else proposed
    edits: list[Edit] = []
    for change in remedy.changes:
        found = _Editor(db, change).edits()
        if not found:
            return None
        edits += found
    return Fix(remedy.title, (*edits, *_realignments(db, edits)), is_proved(db, remedy))


def _code(source: SourceFile, number: int) -> str:
    """A line without its sequence number."""
    line = source.lines[number]
    return fixed_code(line, source.context.settings) if source.context.fixed else line


def _realignments(db: Database, edits: list[Edit]) -> Iterator[Edit]:
    """Blanks to add or remove, so that sequence numbers stay beyond the last column."""
    by_line: dict[tuple[Path, int], list[Edit]] = {}
    for edit in edits:
        by_line.setdefault((edit.span.path, edit.span.line), []).append(edit)
    for (path, number), own in by_line.items():
        source = source_file(db, path)
        code = _code(source, number)
        if source.lines[number][len(code) :].strip():
            inside = (edit for edit in own if edit.span.column < len(code))
            edited = spliced(
                code, (Edit(replace(edit.span, line=0, end_line=0), edit.text) for edit in inside)
            )
            if growth := len(edited.rpartition("\n")[2]) - len(code):
                yield Edit(Span(path, number, len(code) - max(growth, 0), number, len(code)), " " * -growth)


class _Editor:
    def __init__(self, db: Database, change: Change) -> None:
        self.db, self.change = db, change
        self.source: SourceFile = source_file(db, change.loc.unit.path)
        self.statement = unit_statements(db, change.loc.unit)[change.loc.index]
        self.whole = Loc(change.loc.unit, change.loc.index)
        self.span = locate(db, self.whole)
        self.limit = column_limit(self.statement.fixed)
        is_upper = is_upper_case(self.statement.text) and self.statement.text.partition("(")[0].isupper()
        parts = change.text.split("`")
        self.text = "".join(
            part.upper() if is_upper and not at % 2 else self._as_written(part, at)
            for at, part in enumerate(parts)
        )
        written = SENTINEL.match(self.source.lines[self.span.line]) if self.statement.kind == "omp" else None
        self.sentinel = written["sentinel"] if written else "!$OMP" if is_upper else "!$omp"
        self.is_plain = written is not None or self.statement.kind != "omp"

    def _as_written(self, part: str, at: int) -> str:
        """A name in the letter case that the procedure gives it."""
        if at % 2 and part.islower():
            pattern = re.compile(rf"(?<![\w%]){re.escape(part)}(?!\w)", re.IGNORECASE)
            uses = (pattern.search(statement.text) for statement in unit_statements(self.db, self.whole.unit))
            return next((use[0] for use in uses if use), part)
        return part

    def edits(self) -> list[Edit]:
        if not self.is_plain or is_include_line(self.source.lines[self.span.line]):
            return []
        if self.change.kind == "replace":
            return self._replace(self.change.loc)
        return self._add_clause() if self.change.kind == "add clause" else self._add_directive()

    def _is_as_written(self, loc: Loc) -> bool:
        span = locate(self.db, loc)
        written = self.source.lines[span.line][span.column : span.end_column]
        return (
            span.line == span.end_line
            and written == statement_text(self.db, loc)
            and not origins(self.db, loc)
        )

    def _replace(self, loc: Loc) -> list[Edit]:
        assert loc.end is not None
        covered = replace(loc, end=max(loc.end, loc.start + 1))
        if self._is_as_written(covered):
            span = locate(self.db, covered) if loc.end > loc.start else start_of(locate(self.db, covered))
            line = _code(self.source, span.line).rstrip()
            length = len(line) + len(self.text) - (span.end_column - span.column)
            if length <= self.limit or not self.text:
                return [Edit(span, self.text)]
            fits = len(self._continuation()) + len(self.text) + len(line[span.end_column :]) <= self.limit
            return [Edit(span, self._break() + self.text)] if fits and len(line) <= self.limit else []
        # What is replaced may lie on several lines.
        words = [
            replace(loc, start=loc.start + m.start(), end=loc.start + m.end())
            for m in re.finditer(r"[^\s,]+|,", statement_text(self.db, loc))
        ]
        if not (words and all(map(self._is_as_written, words))):
            return []
        first = self._replace(words[0])
        return first and first + [Edit(locate(self.db, word), "") for word in words[1:]]

    def _continuation(self) -> str:
        """The start of a continuation line, like the directive's own if it has one."""
        first, last = (SENTINEL.match(self.source.lines[at]) for at in (self.span.line, self.span.end_line))
        if last and self.span.end_line > self.span.line:
            return last[0] + last["continuation"] + " "
        return f"{first['indent'] if first else ''}{self.sentinel}& "

    def _break(self) -> str:
        return line_break(self.statement.fixed) + self._continuation()

    def _add_clause(self) -> list[Edit]:
        if "metadirective" in self.statement.text.lower().partition("(")[0]:
            return []  # At the end, it would belong to no variant.
        line, end = self.source.lines[self.span.end_line], end_of(self.span)
        if has_code_after(line, end.column) and not self.statement.fixed:
            return []
        if self.statement.fixed:
            # On a line of its own, so that it moves nothing past the last column and two fixes cannot add up.
            added = self._continuation() + self.text
            return (
                [Edit(end_of_line(end, self.source.lines), "\n" + added)] if len(added) <= self.limit else []
            )
        return [
            Edit(end, (" " if end.column + len(self.text) + 3 <= self.limit else self._break()) + self.text)
        ]

    def _add_directive(self) -> list[Edit]:
        lines, span = self.source.lines, self.span
        first = lines[span.line]
        indent = "" if self.statement.fixed else first[: len(first) - len(first.lstrip())]
        added = f"{indent}{self.sentinel} {self.text}"
        if len(added) > self.limit:
            return []
        if self.change.kind == "directive after":
            if has_code_after(_code(self.source, span.end_line), span.end_column):
                return []
            line = self._past_other_directives(range(span.end_line, len(lines)), _OTHER_CLOSER)
            return [Edit(end_of_line(replace(span, end_line=line), lines), "\n" + added)]
        statements = unit_statements(self.db, self.whole.unit)
        previous = statements[statements.before(self.whole.index)]
        is_first = self.statement.label is None and (
            self.statement.kind == "omp" or not first[: span.column].strip()
        )
        # It cannot stand before `else if` or an `if` statement's action, or after a loop's directive.
        is_bound = re.match(r"else|case", self.statement.text, re.IGNORECASE) or (
            self.text.lower().startswith("atomic") and self.change.loc.start > 0
        )
        is_claimed = (
            previous.kind == "omp"
            and self.statement.kind != "omp"
            and not previous.text.lower().startswith(("end", "target "))
        )
        if not is_first or is_bound or is_claimed:
            return []
        line = self._past_other_directives(range(span.line, -1, -1), _OTHER_OPENER)
        return [Edit(Span(span.path, line, 0, line, 0), added + "\n")]

    def _past_other_directives(self, numbers: range, belonging: re.Pattern[str]) -> int:
        """The last of these lines that belongs with the first, as OpenACC's directives for its loop do."""
        reached = numbers[0]
        for number in numbers[1:]:
            line = self.source.lines[number]
            if fixed_head(line) if self.statement.fixed else free_head(line, None):
                break
            other = _OTHER_DIRECTIVE.match(line)
            if other and belonging.match(other[1]):
                reached = number
        return reached
