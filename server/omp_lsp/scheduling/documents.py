"""Open documents, and positions in the encoding that the editor counts in."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from compiler_core.results import Span
from omp_lsp.common.text import line_at, printable, split_lines

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_NOT_ASCII = re.compile("(%[89a-f][0-9a-f])+", re.IGNORECASE)

UNTITLED = Path("/<untitled>").absolute()
"""The imaginary folder of the buffers that have never been saved."""


def path_of(uri: str) -> Path | None:
    """None for what is neither a file nor an untitled buffer."""
    scheme, _, rest = uri.partition(":")
    if scheme == "untitled":
        return UNTITLED / quote(rest, safe="")
    # pygls would lose the bytes of a name that is not UTF-8.
    path = to_fs_path(_NOT_ASCII.sub(lambda found: unquote(found[0], errors="surrogateescape"), uri))
    return Path(os.path.normpath(path)) if path and "\0" not in path else None


def uri_of(path: Path) -> str:
    return f"untitled:{unquote(path.name)}" if path.parent == UNTITLED else path.as_uri()


class Encoding:
    """Converts between the editor's code units and the analysis's code points."""

    def __init__(self, name: str) -> None:
        self._codec, self._unit_bytes = _CODECS[name]

    def column(self, lines: list[str], position: types.Position) -> int:
        encoded = self._encode(line_at(lines, position.line))
        return len(encoded[: position.character * self._unit_bytes].decode(self._codec, "ignore"))

    def range(self, lines: list[str], span: Span) -> types.Range:
        return types.Range(
            self._position(lines, span.line, span.column),
            self._position(lines, span.end_line, span.end_column),
        )

    def _position(self, lines: list[str], line: int, column: int) -> types.Position:
        return types.Position(line, len(self._encode(line_at(lines, line)[:column])) // self._unit_bytes)

    def _encode(self, text: str) -> bytes:
        return printable(text).encode(self._codec)


@dataclass(frozen=True, eq=False)
class Document:
    """One version of an open file. It never changes, so both threads may hold it."""

    uri: str
    path: Path
    version: int
    lines: list[str]

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def edited(self, params: types.DidChangeTextDocumentParams, encoding: Encoding) -> Document:
        lines = self.lines
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                lines = _replaced(lines, change.range, change.text, encoding)
            else:
                lines = split_lines(change.text)
        return Document(self.uri, self.path, params.text_document.version, lines)


def _replaced(lines: list[str], where: types.Range, new: str, encoding: Encoding) -> list[str]:
    start, end = sorted((where.start, where.end))
    # With the line above, whose CR may meet an LF, or which may be the last and have no end.
    first, last = max(0, min(start.line, len(lines)) - 1), end.line + 1
    old = "".join(lines[first:last])
    kept, resumed = (
        sum(map(len, lines[first : at.line])) + encoding.column(lines, at) for at in (start, end)
    )
    return [*lines[:first], *split_lines(old[:kept] + new + old[resumed:]), *lines[last:]]
