"""Positions and spans on their way between the editor and the analysis, in any file."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.api import Ide, Position
from compiler_core.results import Span
from omp_lsp.common.text import split_lines
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, uri_of

T = TypeVar("T")


class AtPosition(Protocol):
    text_document: types.TextDocumentIdentifier
    position: types.Position


class Locations:
    """For one answer, on the analysis thread."""

    def __init__(self, server: Server, analysis: Analysis) -> None:
        self._encoding, self._analysis = server.encoding, analysis
        self._open = {document.path: document for document in list(server.documents.values())}
        self._lines: dict[Path, list[str]] = {}

    def position(self, document: Document, position: types.Position) -> Position:
        return Position(document.path, position.line, self._encoding.column(document.lines, position))

    def range(self, span: Span) -> types.Range:
        if span.path not in self._lines:
            self._lines[span.path] = split_lines(self._analysis.text(span.path) or "")
        return self._encoding.range(self._lines[span.path], span)

    def uri(self, path: Path) -> str:
        """An open file's is spelt as the editor spells it."""
        return self._open[path].uri if path in self._open else uri_of(path)

    def version(self, uri: str) -> int | None:
        """None for a file that is not open."""
        return next((document.version for document in self._open.values() if document.uri == uri), None)

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.path), self.range(span))


def is_ours(server: Server, ide: Ide, at: Position) -> bool:
    """With `omp-lsp.navigation` off, ordinary code is left to another server."""
    return server.navigates or ide.is_in_directive(at)


async def ask_at(
    server: Server, params: AtPosition, question: Callable[[Ide, Position, Locations], T]
) -> T | None:
    def answer(analysis: Analysis, document: Document) -> T | None:
        locations = Locations(server, analysis)
        at = locations.position(document, params.position)
        return question(analysis.ide, at, locations) if is_ours(server, analysis.ide, at) else None

    return await server.read(params.text_document.uri, answer)


async def ask_about(server: Server, uri: str, question: Callable[[Ide, Path, Locations], T]) -> T | None:
    return await server.read(
        uri, lambda analysis, document: question(analysis.ide, document.path, Locations(server, analysis))
    )
