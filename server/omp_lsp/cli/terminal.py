"""Output for people, with source excerpts, and for scripts, as JSON."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from compiler_core.results import Diagnostic, Note, Span
from omp_lsp.common.text import line_at, printable, split_lines

Part = str | tuple[str, str]
"""Text, perhaps with a style."""

COLOURS = {"error": "bold red", "warning": "bold yellow", "hint": "bold cyan", "note": "bold blue"}

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EXCERPT_WIDTH = 140
_LEAD_IN = 40


class Terminal(Console):
    def __init__(self, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError

    def say(self, *parts: Part) -> None:
        """Print a line of parts, some with a style. Nothing in them can act on the terminal."""
        self.print(Text.assemble(*map(self._text, parts)))

    def table(self, rows: Sequence[Sequence[Part]]) -> None:
        """Indented columns. Unlike a cell of rich's tables, a long path is never folded or cut."""
        columns = [list(map(self._text, column)) for column in zip(*rows, strict=True)]
        for column in columns[:-1]:
            width = max(cell.cell_len for cell in column)
            for cell in column:
                cell.align("left", width)
        for row in zip(*columns, strict=True):
            self.print(Text("  ").join([Text(), *row]))

    def complain(self, message: str, severity: str = "error") -> None:
        self.say("omp-lsp: ", (severity, COLOURS[severity]), f": {message}")

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        self._finding(diagnostic.span, diagnostic.severity, diagnostic.message, f"[{diagnostic.code}]")
        for note in diagnostic.related:
            self._finding(note.span, "note", note.message)
        self.print()

    def notes(self, notes: Iterable[Note], severity: str) -> None:
        for note in notes:
            self._finding(note.span, severity, note.message)
            self.print()

    def progress(self, counted: bool = True) -> Progress:
        """A bar that shows only on a real terminal, and leaves no trace. It shows a count, or the time."""
        measure = MofNCompleteColumn() if counted else TimeElapsedColumn()
        columns = BarColumn(20), measure, TextColumn("{task.description}", markup=False)
        return Progress(
            *columns, console=self, transient=True, redirect_stdout=False, disable=not self.is_terminal
        )

    def abandon_progress(self) -> None:
        """Give the shell its cursor, and a line of its own."""
        if self.show_cursor():
            self.line()

    def _finding(self, span: Span, severity: str, message: str, code: str = "") -> None:
        place = f"{shown_path(span.path)}:{span.line + 1}:{span.column + 1}: "
        self.say((place, "bold"), (severity + code, COLOURS[severity]), f": {message}")
        line = line_at(_lines(span.path), span.line)
        if line.strip():
            end = span.end_column if span.end_line == span.line else len(line)
            before, marked, after = map(self._harmless, _window(line, span.column, end))
            number = f"{span.line + 1:>5}"
            self.say((f"{number} | ", "dim"), before + marked + after)
            carets = ("^" * max(1, cell_len(marked)), COLOURS[severity])
            self.say((f"{'':{len(number)}} | ", "dim"), " " * cell_len(before), carets)

    def _text(self, part: Part) -> Text:
        text, style = (part, "") if isinstance(part, str) else part
        return Text(self._harmless(text), style)

    def _harmless(self, text: str) -> str:
        visible = _CONTROL.sub("\ufffd", printable(text))
        return visible.encode(self.encoding, "replace").decode(self.encoding)


def _window(line: str, start: int, end: int) -> tuple[str, str, str]:
    """The text before, under and after the carets, cut to fit."""
    line = line.replace("\t", " ").replace("\f", " ")
    first = max(0, start - _LEAD_IN) if len(line) > _EXCERPT_WIDTH else 0
    last = first + _EXCERPT_WIDTH
    before, after = "..." * (first > 0) + line[first:start], line[end:last] + "..." * (len(line) > last)
    return before, line[start : min(end, last)], after


@lru_cache(maxsize=8)
def _lines(path: Path) -> list[str]:
    return split_lines(path.read_bytes().decode("utf-8-sig", "surrogateescape")) if path.is_file() else []


def shown_path(path: Path) -> str:
    """Relative to the current folder if it lies below it, and absolute otherwise."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def write_result(text: str) -> None:
    sys.stdout.buffer.write(printable(text).encode())
