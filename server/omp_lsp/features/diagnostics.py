"""Publishes the diagnostics of every open document, and of the configuration, after each change.

A document's own findings go first. Those that need its callers can take a whole program to find, so they
follow in a second publication, and stay where they were until then.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import CONFIGURATION_FILE
from compiler_core.results import Diagnostic, Note
from omp_lsp.common.faults import diagnose, whole_line
from omp_lsp.protocol.diagnostics import by_file, converted
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document
from omp_lsp.scheduling.workspace import Workspace

_SETTLING_SECONDS = 2
"""The settings and the file that holds them arrive apart, so a mistake may lack a place for a moment."""


def register(server: Server) -> None:
    server.scheduler.after_changes(_Publisher(server).refresh)


class _Publisher:
    """Runs on the analysis thread, and sends only what the editor does not have yet."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._sent: dict[str, tuple[Document, list[types.Diagnostic]]] = {}
        self._from_callers: dict[str, list[types.Diagnostic]] = {}
        self._told: set[str] = set()

    def refresh(self, workspace: Workspace) -> Iterator[None]:
        documents = list(reversed(workspace.documents.values()))
        own: dict[str, list[types.Diagnostic]] = {}
        for document in documents:
            own[document.uri] = found = self._findings(workspace, document.path, with_callers=False)
            self._publish(document, _joined(found, self._from_callers.get(document.uri, [])))
            yield

        self._check_configuration(workspace, documents)
        for closed in self._sent.keys() - own.keys():
            del self._sent[closed]
            self._from_callers.pop(closed, None)

        for document in documents:
            known = set(map(_identity, own[document.uri]))
            complete = self._findings(workspace, document.path, with_callers=True)
            self._from_callers[document.uri] = added = [
                found for found in complete if _identity(found) not in known
            ]
            self._publish(document, _joined(own[document.uri], added))
            yield

    def _findings(self, workspace: Workspace, path: Path, with_callers: bool) -> list[types.Diagnostic]:
        analysis = workspace.analysis(path)

        def is_shown_where_it_stands(diagnostic: Diagnostic) -> bool:
            other = diagnostic.span.path
            there = diagnose(analysis, other) if other != path and other in workspace.documents else ()
            return any((diagnostic.span, diagnostic.code) == (shown.span, shown.code) for shown in there)

        found = filterfalse(is_shown_where_it_stands, diagnose(analysis, path, with_callers=with_callers))
        lines = cache(partial(workspace.lines, analysis))
        return converted(self._server, [anchored(diagnostic, path) for diagnostic in found], lines)

    def _publish(self, document: Document, diagnostics: list[types.Diagnostic]) -> None:
        if self._sent.get(document.uri) != (document, diagnostics):
            self._sent[document.uri] = document, diagnostics
            self._server.loop.call_soon_threadsafe(self._server.publications.show, document, diagnostics)

    def _check_configuration(self, workspace: Workspace, documents: list[Document]) -> None:
        """The user's own settings are in no file that could show a mistake, so a message says it."""
        server, in_files, in_settings = self._server, {}, set[str]()
        opened = [workspace.analysis(document.path) for document in documents]
        # Closed files are checked with it too.
        folders = workspace.of_folders() if server.checks_workspace else ()
        configured = (folder for folder in folders if (folder.root / CONFIGURATION_FILE).is_file())
        for analysis in dict.fromkeys((*opened, *configured)):
            found = analysis.configuration_diagnostics()
            in_settings.update(mistake.message for mistake in found if mistake.span.path == analysis.root)
            located = (mistake for mistake in found if mistake.span.path != analysis.root)
            in_files.update(by_file(server, located, cache(partial(workspace.lines, analysis))))
        for message in sorted(in_settings - self._told):
            server.loop.call_soon_threadsafe(server.loop.call_later, _SETTLING_SECONDS, self._tell, message)
        self._told = in_settings
        server.loop.call_soon_threadsafe(server.publications.replace, "configuration", in_files)

    def _tell(self, mistake: str) -> None:
        if mistake in self._told:
            self._server.tell(f"omp-lsp: {mistake}", types.MessageType.Error)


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
