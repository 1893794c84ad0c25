"""Output for people, with source excerpts, and for scripts, as JSON.

It writes its few escape sequences itself: importing a library for them took an eighth of a small `check`.
"""

import json
import os
import sys
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from compiler_core.patterns import regex
from compiler_core.results import Diagnostic, Note, Span
from omp_lsp.common.text import line_at, printable, split_lines

T = TypeVar("T")
Part = str | tuple[str, str]
"""Text, perhaps with a style."""

COLOURS = {"error": "bold red", "warning": "bold yellow", "hint": "bold cyan", "note": "bold blue"}

_WEIGHTS = {"bold": "1", "dim": "2"}
_HUES = {"red": "31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
_CONTROL = regex("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_EXCERPT_WIDTH = 140
_LEAD_IN = 40
_BAR_WIDTH = 20
_ERASE_LINE, _NO_WRAP, _WRAP = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"


class Terminal:
    def __init__(self, stderr: bool = False) -> None:
        self.quiet = False
        self._stream = sys.stderr if stderr else sys.stdout
        forced = os.environ.get("TTY_COMPATIBLE") or ("1" if os.environ.get("FORCE_COLOR") else "")
        # Of Windows's consoles, only the newer take escape sequences unasked.
        usual = "dumb" if os.name == "nt" and not os.environ.keys() & {"WT_SESSION", "TERM_PROGRAM"} else ""
        is_capable = os.environ.get("TERM", usual) not in ("dumb", "unknown")
        self.takes_escapes = is_capable and (forced == "1" if forced else self._stream.isatty())
        self._codes = _WEIGHTS if os.environ.get("NO_COLOR") else _WEIGHTS | _HUES

    def say(self, *parts: Part) -> None:
        """Print a line of parts, some with a style. Nothing in them can act on the terminal."""
        with Progress.drawing:
            Progress.erase()  # The two streams may share a terminal.
            self.write("".join(map(self.styled, parts)) + "\n")

    def write(self, text: str) -> None:
        if not self.quiet:
            self._stream.write(text)
            self._stream.flush()

    def styled(self, part: Part) -> str:
        text, style = (part, "") if isinstance(part, str) else part
        codes = ";".join(filter(None, map(self._codes.get, style.split()))) * self.takes_escapes
        return f"\x1b[{codes}m{self._harmless(text)}\x1b[0m" if codes and text else self._harmless(text)

    def table(self, rows: Sequence[Sequence[Part]]) -> None:
        """Indented columns. A long path is never folded or cut."""
        texts = [[self._harmless(part if isinstance(part, str) else part[0]) for part in row] for row in rows]
        widths = [max(map(_width, column)) for column in zip(*texts, strict=True)]
        for row, plain in zip(rows, texts, strict=True):
            gaps = ["", *(" " * (width - _width(text)) for text, width in zip(plain, widths, strict=True))]
            self.say(*(part for gap, cell in zip(gaps, row, strict=False) for part in (f"{gap}  ", cell)))

    def complain(self, message: str, severity: str = "error") -> None:
        self.say("omp-lsp: ", (severity, COLOURS[severity]), f": {message}")

    def diagnostic(self, diagnostic: Diagnostic) -> None:
        self._finding(diagnostic.span, diagnostic.severity, diagnostic.message, f"[{diagnostic.code}]")
        for note in diagnostic.related:
            self._finding(note.span, "note", note.message)
        self.say()

    def notes(self, notes: Iterable[Note], severity: str) -> None:
        for note in notes:
            self._finding(note.span, severity, note.message)
            self.say()

    def _finding(self, span: Span, severity: str, message: str, code: str = "") -> None:
        place = f"{shown_path(span.path)}:{span.line + 1}:{span.column + 1}: "
        self.say((place, "bold"), (severity + code, COLOURS[severity]), f": {message}")
        line = line_at(_lines(span.path), span.line)
        if line.strip():
            end = span.end_column if span.end_line == span.line else len(line)
            before, marked, after = map(self._harmless, _window(line, span.column, end))
            number = f"{span.line + 1:>5}"
            self.say((f"{number} | ", "dim"), before + marked + after)
            carets = ("^" * max(1, _width(marked)), COLOURS[severity])
            self.say((f"{'':{len(number)}} | ", "dim"), " " * _width(before), carets)

    def _harmless(self, text: str) -> str:
        visible, encoding = _CONTROL.sub("\ufffd", printable(text)), self._stream.encoding or "utf-8"
        return visible.encode(encoding, "replace").decode(encoding)


class Progress:
    """A line that shows only on a real terminal, and leaves no trace. It has a count, or else the time."""

    drawing = threading.RLock()
    _drawn_on: ClassVar[Terminal | None] = None

    def __init__(self, terminal: Terminal, description: str = "", total: int | None = None) -> None:
        self._terminal, self._description, self._total = terminal, description, total
        self._done, self._started, self._ended = 0, time.monotonic(), threading.Event()

    def __enter__(self) -> Self:
        if self._terminal.takes_escapes:
            self._draw()
            threading.Thread(target=self._keep_drawing, daemon=True).start()
        else:
            self._ended.set()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self._ended.set()
        self.erase()

    def describe(self, description: str) -> None:
        self._description = description
        self._draw()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        self._draw()

    def over(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            self.advance()

    @staticmethod
    def erase() -> None:
        with Progress.drawing:
            if terminal := Progress._drawn_on:
                Progress._drawn_on = None
                terminal.write(_ERASE_LINE)

    @staticmethod
    def abandon() -> None:
        """Nothing more is printed. The command's thread may be stuck in a full pipe, so the wait is short."""
        if Progress.drawing.acquire(timeout=0.2):
            Progress.erase()

    def _keep_drawing(self) -> None:
        while not self._ended.wait(0.25):
            self._draw()

    def _draw(self) -> None:
        parts: list[Part] = [f"{time.monotonic() - self._started:.0f} s"]
        if self._total:
            full = _BAR_WIDTH * self._done // self._total
            parts = [("=" * full, "cyan"), ("-" * (_BAR_WIDTH - full), "dim"), f" {self._done}/{self._total}"]
        line = "".join(map(self._terminal.styled, (*parts, f" {self._description}")))
        with Progress.drawing:
            if not self._ended.is_set():
                Progress._drawn_on = self._terminal
                self._terminal.write(f"{_ERASE_LINE}{_NO_WRAP}{line}{_WRAP}")


def _width(text: str) -> int:
    """In a terminal's cells."""
    visible = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(letter) in ("W", "F")) for letter in visible)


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
