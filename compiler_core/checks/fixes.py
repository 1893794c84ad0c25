"""Turns a rule's remedy into edits of the text, in the style of the directive that it changes."""

from __future__ import annotations

import re
from dataclasses import replace

from compiler_core.checks.findings import Change, Remedy
from compiler_core.pft.location import Loc, locate, origins, statement_text
from compiler_core.pft.outline import unit_statements
from compiler_core.query import Database
from compiler_core.results import Edit, Fix, Span
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import FIXED_WIDTH, FREE_LIMIT
from compiler_core.source.reader import source_file

_SENTINEL = re.compile(r"^([ \t]*)([!c*]\$omp)([ \t]*&|\S)?", re.IGNORECASE)


def fix_for(db: Database, remedy: Remedy) -> Fix | None:
    """None if it would touch a macro or an included file, or cannot be laid out."""
    edits: list[Edit] = []
    for change in remedy.changes:
        found = _Editor(db, change).edits()
        if not found:
            return None
        edits += found
    return Fix(remedy.title, tuple(edits), remedy.is_safe)


def _point(span: Span, at_end: bool = False) -> Span:
    line, column = (span.end_line, span.end_column) if at_end else (span.line, span.column)
    return Span(span.path, line, column, line, column)


class _Editor:
    def __init__(self, db: Database, change: Change) -> None:
        self.db, self.change = db, change
        self.source: SourceFile = source_file(db, change.loc.unit.path)
        self.statement = unit_statements(db, change.loc.unit)[change.loc.index]
        self.whole = Loc(change.loc.unit, change.loc.index)
        self.span = locate(db, self.whole)
        self.limit = FIXED_WIDTH if self.statement.fixed else FREE_LIMIT
        is_upper = self.statement.text[:2].isupper() and self.statement.text.partition("(")[0].isupper()
        parts = change.text.split("`")
        self.text = "".join(
            part.upper() if is_upper and not at % 2 else self._as_written(part, at)
            for at, part in enumerate(parts)
        )
        written = _SENTINEL.match(self.source.lines[self.span.line]) if self.statement.kind == "omp" else None
        self.sentinel = written[2] if written else "!$OMP" if is_upper else "!$omp"
        self.is_plain = written is not None or self.statement.kind != "omp"

    def _as_written(self, part: str, at: int) -> str:
        """A name in the letter case that the procedure gives it."""
        if at % 2 and part.islower():
            pattern = re.compile(rf"(?<![\w%]){re.escape(part)}(?!\w)", re.IGNORECASE)
            uses = (pattern.search(each.text) for each in unit_statements(self.db, self.whole.unit))
            return next((use[0] for use in uses if use), part)
        return part

    def edits(self) -> list[Edit]:
        if not self.is_plain or self._is_included():
            return []
        if self.change.kind == "replace":
            return self._replace()
        return self._add_clause() if self.change.kind == "add clause" else self._add_directive()

    def _is_included(self) -> bool:
        return self.source.lines[self.span.line].lstrip().lower().startswith(("include", "#"))

    def _is_as_written(self, loc: Loc) -> bool:
        span = locate(self.db, loc)
        written = self.source.lines[span.line][span.column : span.end_column]
        return (
            span.line == span.end_line
            and written == statement_text(self.db, loc)
            and not origins(self.db, loc)
        )

    def _replace(self) -> list[Edit]:
        loc = self.change.loc
        assert loc.end is not None
        covered = replace(loc, end=max(loc.end, loc.start + 1))
        if self._is_as_written(covered):
            span = locate(self.db, covered) if loc.end > loc.start else _point(locate(self.db, covered))
            length = (
                len(self.source.lines[span.line].rstrip()) + len(self.text) - (span.end_column - span.column)
            )
            if length <= self.limit or not self.text:
                return [Edit(span, self.text)]
            rest = self.source.lines[span.line][span.end_column :].rstrip()
            fits = len(self._continuation()) + len(self.text) + len(rest) <= self.limit
            return (
                [Edit(span, self._break() + self.text)]
                if fits and len(self.source.lines[span.line].rstrip()) <= self.limit
                else []
            )
        # What is removed may lie on several lines.
        pieces = [
            replace(loc, start=loc.start + m.start(), end=loc.start + m.end())
            for m in re.finditer(r"[^\s,]+|,", statement_text(self.db, loc))
        ]
        is_removal = not self.text and all(map(self._is_as_written, pieces))
        return [Edit(locate(self.db, each), "") for each in pieces] if is_removal else []

    def _continuation(self) -> str:
        """The start of a continuation line, like the directive's own if it has one."""
        first, last = (_SENTINEL.match(self.source.lines[at]) for at in (self.span.line, self.span.end_line))
        if last and self.span.end_line > self.span.line:
            return last[0] + " "
        return f"{first[1] if first else ''}{self.sentinel}& "

    def _break(self) -> str:
        return ("\n" if self.statement.fixed else " &\n") + self._continuation()

    def _add_clause(self) -> list[Edit]:
        line, end = self.source.lines[self.span.end_line], _point(self.span, at_end=True)
        rest = line[end.column :].strip()
        if rest[:1] not in ("", "!") and not self.statement.fixed:
            return []
        if self.statement.fixed:
            # On a line of its own, so that it moves nothing past the last column and two fixes cannot add up.
            added = self._continuation() + self.text
            after = Span(end.path, end.line, len(line), end.line, len(line))
            return [Edit(after, "\n" + added)] if len(added) <= self.limit else []
        return [
            Edit(end, (" " if end.column + len(self.text) + 3 <= self.limit else self._break()) + self.text)
        ]

    def _add_directive(self) -> list[Edit]:
        lines, span = self.source.lines, self.span
        first, last = lines[span.line], lines[span.end_line]
        indent = "" if self.statement.fixed else first[: len(first) - len(first.lstrip())]
        added = f"{indent}{self.sentinel} {self.text}"
        if len(added) > self.limit:
            return []
        if self.change.kind == "directive after":
            is_last = last[span.end_column :].strip()[:1] in ("", "!")
            return (
                [Edit(Span(span.path, span.end_line, len(last), span.end_line, len(last)), "\n" + added)]
                if is_last
                else []
            )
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
        return [Edit(Span(span.path, span.line, 0, span.line, 0), added + "\n")]
