"""Publishes the diagnostics of every open document, and of the configuration, after each change.

A document's own findings go first. Those that need its callers can take a whole program to find, so they
follow in a second publication, and stay where they were until then.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import filterfalse
from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Diagnostic, Note, Span
from omp_lsp.common.faults import diagnose, whole_line
from omp_lsp.common.text import printable
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, uri_of
from omp_lsp.scheduling.workspace import Workspace

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Hint,
}


def register(server: Server) -> None:
    server.scheduler.after_changes(_Publisher(server).refresh)


class _Publisher:
    """Runs on the analysis thread, and sends only what the editor does not have yet."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._sent: dict[str, tuple[Document | None, list[types.Diagnostic]]] = {}
        self._from_callers: dict[str, list[types.Diagnostic]] = {}

    def refresh(self, workspace: Workspace) -> Iterator[None]:
        documents = list(reversed(workspace.documents.values()))
        own: dict[str, list[types.Diagnostic]] = {}
        for document in documents:
            own[document.uri] = found = self._findings(workspace, document.path, with_callers=False)
            self._publish(document.uri, document, _joined(found, self._from_callers.get(document.uri, [])))
            yield

        configuration: dict[str, list[types.Diagnostic]] = {}
        for analysis in dict.fromkeys(workspace.analysis(document.path) for document in documents):
            for diagnostic in analysis.configuration_diagnostics():
                converted = self._convert(workspace, analysis, [diagnostic])
                configuration.setdefault(diagnostic.span.path.as_uri(), []).extend(converted)
        for uri in (self._sent.keys() | configuration.keys()) - {document.uri for document in documents}:
            self._publish(uri, None, configuration.get(uri, []))
            if uri not in configuration:
                del self._sent[uri]
                self._from_callers.pop(uri, None)

        for document in documents:
            known = set(map(_identity, own[document.uri]))
            complete = self._findings(workspace, document.path, with_callers=True)
            self._from_callers[document.uri] = added = [
                found for found in complete if _identity(found) not in known
            ]
            self._publish(document.uri, document, _joined(own[document.uri], added))
            yield

    def _findings(self, workspace: Workspace, path: Path, with_callers: bool) -> list[types.Diagnostic]:
        analysis = workspace.analysis(path)

        def is_shown_where_it_stands(diagnostic: Diagnostic) -> bool:
            other = diagnostic.span.path
            there = diagnose(analysis, other) if other != path and other in workspace.documents else ()
            return any((diagnostic.span, diagnostic.code) == (shown.span, shown.code) for shown in there)

        found = filterfalse(is_shown_where_it_stands, diagnose(analysis, path, with_callers=with_callers))
        return self._convert(workspace, analysis, [anchored(diagnostic, path) for diagnostic in found])

    def _publish(self, uri: str, document: Document | None, diagnostics: list[types.Diagnostic]) -> None:
        def send() -> None:
            if self._server.documents.get(uri) is document:
                version = document.version if document else None
                params = types.PublishDiagnosticsParams(uri, diagnostics, version)
                self._server.text_document_publish_diagnostics(params)

        if self._sent.get(uri) != (document, diagnostics):
            self._sent[uri] = document, diagnostics
            self._server.loop.call_soon_threadsafe(send)

    def _convert(
        self, workspace: Workspace, analysis: Analysis, diagnostics: Sequence[Diagnostic]
    ) -> list[types.Diagnostic]:
        lines = cache(lambda path: workspace.lines(analysis, path))

        def locate(span: Span) -> types.Location:
            document = workspace.documents.get(span.path)
            uri = document.uri if document else uri_of(span.path)
            return types.Location(uri, self._server.encoding.range(lines(span.path), span))

        def relate(note: Note) -> types.DiagnosticRelatedInformation:
            return types.DiagnosticRelatedInformation(locate(note.span), printable(note.message))

        return [
            types.Diagnostic(
                range=locate(diagnostic.span).range,
                message=printable(diagnostic.message),
                severity=_SEVERITIES[diagnostic.severity],
                code=diagnostic.code,
                source="omp-lsp",
                related_information=[relate(note) for note in diagnostic.related] or None,
            )
            for diagnostic in diagnostics
        ]


def _identity(diagnostic: types.Diagnostic) -> object:
    return diagnostic.range.start.line, diagnostic.range.start.character, diagnostic.message


def _joined(own: list[types.Diagnostic], others: list[types.Diagnostic]) -> list[types.Diagnostic]:
    known = set(map(_identity, own)) if others else ()
    return own + [diagnostic for diagnostic in others if _identity(diagnostic) not in known]


def anchored(diagnostic: Diagnostic, path: Path) -> Diagnostic:
    """A finding that stands in another file, such as an included one, is shown at its note in this one."""
    origin = diagnostic.span
    if origin.path == path:
        return diagnostic
    anchor = next((note.span for note in diagnostic.related if note.span.path == path), whole_line(path, 0))
    return replace(
        diagnostic,
        span=anchor,
        message=f"{origin.path.name}:{origin.line + 1}: {diagnostic.message}",
        related=(Note(origin, diagnostic.message), *(n for n in diagnostic.related if n.span != anchor)),
    )
