"""A file as later stages see it: statements, and the way back from them to positions."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property

from compiler_core.patterns import regex
from compiler_core.results import Diagnostic, Note, Span
from compiler_core.source.layout import SENTINEL_OFFSET, Fragment, Layout, index_at
from compiler_core.source.macros import Macro
from compiler_core.source.scan_result import Problem, ScanResult
from compiler_core.source.scanner import Context
from compiler_core.source.text import Text
from compiler_core.spec.codes import DEFAULT_SEVERITY

_IGNORE = regex(r"(?:!|^[cC*])\s*omp-lsp:\s*ignore\s*\[([^]!]*)\]", re.IGNORECASE)
_MARK = regex("-(?i:lsp):")
"""It starts with a literal, so that it searches a whole file quickly."""
_CODE = regex(r"[^\s,]+")


class SourceFile:
    def __init__(
        self, context: Context, text: Text, scanned: ScanResult, refusal: Diagnostic | None = None
    ) -> None:
        """A file with a `refusal` was not read, and has no statements."""
        self.path = context.path
        self.context = context
        self.text = text
        self.lines = text.lines
        self.scanned = scanned
        self.refusal = refusal
        self.statements = tuple(scanned.statements.items)
        self.missing_headers = tuple(dict.fromkeys(scanned.missing_headers.items))
        """The `#include` files that were not found, which might have defined any macro."""

    def span(self, index: int, start: int = 0, end: int | None = None) -> Span:
        """The place in this file of `statements[index].text[start:end]`: or of the macro or include for it.

        Offsets past the text are clamped. For a directive, a negative start means from the sentinel.
        """
        return self._span(*self._range(index, start, end))

    def origins(self, index: int, start: int = 0, end: int | None = None) -> tuple[Note, ...]:
        """Where that text was really written, if in a macro or an included file."""
        return self._origins(*self._range(index, start, end))

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        if self.refusal:
            return (self.refusal,)
        found = [
            self._diagnostic(line, problem) for line, problem in (*self.scanned.problems, *self._unclosed())
        ]
        return tuple(sorted(dict.fromkeys(found), key=lambda diagnostic: diagnostic.span))

    def statement_lines(self, line: int) -> tuple[int, int]:
        """The first and last of the statement at this line. A line without one stands alone."""
        anchors = self.scanned.statements.lines
        after = bisect_right(anchors, line)
        if after and (end := self.span(after - 1).end_line) >= line:
            return anchors[after - 1], end
        return line, line

    def ignored(self, line: int, code: str) -> list[int]:
        """The lines of the comments that ignore the code, on the statement at this line or alone above it."""
        first, last = self.statement_lines(line)
        own = enumerate(self.lines[first : last + 1], first)
        comments = {number: _IGNORE.search(text) for number, text in own if "[" in text}
        if 0 < first <= len(self.lines):
            comments[first - 1] = _IGNORE.match(self.lines[first - 1].lstrip())
        return [
            number
            for number, comment in comments.items()
            if comment and code in _CODE.findall(comment[1].lower())
        ]

    def ignored_codes(self) -> Iterator[tuple[Span, str]]:
        """Each word in the brackets of an ignore comment."""
        for number, text in enumerate(self.lines) if _MARK.search(self.text.content) else ():
            comment = _IGNORE.search(text)
            for word in _CODE.finditer(text, *comment.span(1)) if comment else ():
                yield Span(self.path, number, word.start(), number, word.end()), word[0].lower()

    def unclosed_at(self) -> list[int]:
        """The index of the first statement after each `#if` that has no `#endif`."""
        return [bisect_left(self.scanned.statements.lines, line) for line, _ in self._unclosed()]

    def _unclosed(self) -> Iterator[tuple[int, Problem]]:
        if self.scanned.unclosed:
            latest = {depth: (line, problem) for line, (depth, problem) in self.scanned.openings}
            yield from (latest[depth] for depth in range(self.scanned.unclosed))

    def _diagnostic(self, line: int, problem: Problem) -> Diagnostic:
        place = (problem.layout.fragments, line - problem.layout.anchor, 0, problem.length)
        severity = DEFAULT_SEVERITY[problem.code]
        return Diagnostic(self._span(*place), severity, problem.code, problem.message, self._origins(*place))

    def _range(self, index: int, start: int, end: int | None) -> tuple[tuple[Fragment, ...], int, int, int]:
        """The statement's fragments, how far it has moved down since they were made, and valid offsets."""
        statement, line = self.statements[index], self.scanned.statements.lines[index]
        layout = self.scanned.layouts[index]
        if isinstance(layout, int):
            layout = Layout(line, (Fragment(0, line, layout),))
        length = len(statement.text)
        start = min(max(start, SENTINEL_OFFSET if statement.kind == "omp" else 0), length)
        end = length if end is None else min(max(end, start, 0), length)
        return layout.fragments, line - layout.anchor, start, end

    def _span(self, fragments: tuple[Fragment, ...], shift: int, start: int, end: int) -> Span:
        first = fragments[index_at(fragments, start)]
        last = fragments[index_at(fragments, max(start, end - 1, 0))]
        begin = (first.inclusion.line, first.inclusion.column) if first.inclusion else first.start_of(start)
        finish = (last.inclusion.line, last.inclusion.end_column) if last.inclusion else last.end_of(end)
        (line, column), (end_line, end_column) = begin, max(begin, finish)
        return Span(self.path, line + shift, column, end_line + shift, end_column)

    def _origins(self, fragments: tuple[Fragment, ...], shift: int, start: int, end: int) -> tuple[Note, ...]:
        covered = fragments[index_at(fragments, start) : index_at(fragments, max(start, end - 1)) + 1]
        notes = []
        if included := [fragment for fragment in covered if fragment.inclusion]:
            first = included[0]
            assert first.inclusion is not None
            last = next(fragment for fragment in reversed(included) if fragment.inclusion == first.inclusion)
            begin = first.start_of(max(start, first.offset))
            finish = max(begin, last.end_of(end if last is covered[-1] else last.offset))
            notes.append(Note(Span(first.inclusion.path, *begin, *finish), "in this included file"))
        for fragment in covered:
            if fragment.use and fragment.use.macro.path:
                line = (fragment.inclusion.line if fragment.inclusion else fragment.line) + shift
                notes.append(self._definition_note(fragment.use.macro, line))
        return tuple(dict.fromkeys(notes))

    def _definition_note(self, macro: Macro, used_at: int) -> Note:
        line = macro.line
        if line is None:
            lines = [line for line, definition in self.scanned.definitions if definition.macro == macro]
            line = max((line for line in lines if line <= used_at), default=lines[0])
        span = Span(macro.path or self.path, line, macro.column, line, macro.column + len(macro.name))
        return Note(span, f"from the macro `{macro.name}`, defined here")
