"""Findings in the protocol's form, each with a link to its explanation."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from lsprotocol import types

from compiler_core import __version__
from compiler_core.checks.reference import CODES, documentation
from compiler_core.results import Diagnostic, Note, Span
from omp_lsp.common.files import READ_ONLY, cache_folder, write_atomically
from omp_lsp.common.text import printable
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import uri_of

SOURCE = "omp-lsp"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Hint,
}


def write_explanation(code: str) -> Path:
    """A file needs no network, and every editor can open it. VS Code shows this suffix as a page."""
    file = cache_folder(Path(f"diagnostics of {__version__}")) / f"{code}.omp-lsp.md"
    write_atomically(file, documentation(code).encode(), READ_ONLY)
    return file


@cache
def _link(code: str) -> types.CodeDescription | None:
    with suppress(OSError):  # A full disk costs the link, and not the finding.
        return types.CodeDescription(write_explanation(code).as_uri()) if code in CODES else None
    return None


def converted(
    server: Server,
    diagnostics: Iterable[Diagnostic],
    lines: Callable[[Path], list[str]],
    source: str = SOURCE,
) -> list[types.Diagnostic]:
    spellings = {document.path: document.uri for document in list(server.documents.values())}
    has_links = server.client_offers("text_document.publish_diagnostics.code_description_support")

    def range_of(span: Span) -> types.Range:
        return server.encoding.range(lines(span.path), span)

    def relate(note: Note) -> types.DiagnosticRelatedInformation:
        uri = spellings.get(note.span.path) or uri_of(note.span.path)
        return types.DiagnosticRelatedInformation(
            types.Location(uri, range_of(note.span)), printable(note.message)
        )

    return [
        types.Diagnostic(
            range=range_of(diagnostic.span),
            message=printable(diagnostic.message),
            severity=_SEVERITIES[diagnostic.severity],
            code=diagnostic.code,
            code_description=_link(diagnostic.code) if has_links else None,
            source=source,
            related_information=[relate(note) for note in diagnostic.related] or None,
        )
        for diagnostic in diagnostics
    ]


def by_file(
    server: Server,
    diagnostics: Iterable[Diagnostic],
    lines: Callable[[Path], list[str]],
    source: str = SOURCE,
) -> dict[Path, list[types.Diagnostic]]:
    found = list(diagnostics)
    files: dict[Path, list[types.Diagnostic]] = {}
    for diagnostic, shown in zip(found, converted(server, found, lines, source), strict=True):
        files.setdefault(diagnostic.span.path, []).append(shown)
    return files
