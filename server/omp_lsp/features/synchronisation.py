"""Keeps the analysis in step with the editor's buffers and with the disk."""

from collections.abc import Iterable
from pathlib import Path

from lsprotocol import types

from omp_lsp.common.text import split_lines
from omp_lsp.features.hints import refresh_hints
from omp_lsp.features.lenses import refresh_lenses
from omp_lsp.features.run_findings import follow_disk, follow_text
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, path_of

_BUILD_PRODUCTS = frozenset({".o", ".obj", ".mod", ".smod", ".a", ".so", ".pyc", ".log", ".tmp"})


def register(server: Server) -> None:
    for method, handler in (
        (types.TEXT_DOCUMENT_DID_OPEN, did_open),
        (types.TEXT_DOCUMENT_DID_CHANGE, did_change),
        (types.TEXT_DOCUMENT_DID_SAVE, did_save),
        (types.TEXT_DOCUMENT_DID_CLOSE, did_close),
        (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, did_change_files),
    ):
        # pygls would keep its own copy of each document, and it breaks lines at form feeds.
        server.protocol.fm.builtin_features.pop(method, None)
        server.feature(method)(handler)


def did_open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if path := path_of(item.uri):
        _put(server, Document(item.uri, path, item.version, split_lines(item.text)))


def did_change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    if document := server.documents.get(params.text_document.uri):
        _put(server, document.edited(params, server.encoding))


def did_save(server: Server, params: types.DidSaveTextDocumentParams) -> None:
    _changed_on_disk(server, [params.text_document.uri])


def did_close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if document := server.documents.pop(params.text_document.uri, None):
        server.scheduler.change(lambda workspace: workspace.close(document.path))
        server.publications.close(document)
        follow_disk(server, document.path)


def did_change_files(server: Server, params: types.DidChangeWatchedFilesParams) -> None:
    _changed_on_disk(server, (change.uri for change in params.changes))


def _put(server: Server, document: Document) -> None:
    server.documents[document.uri] = document
    server.scheduler.change(lambda workspace: workspace.put(document))
    follow_text(server, document.path, document.lines)


def _is_build_noise(path: Path) -> bool:
    """Otherwise a build in the workspace would keep starting the analysis again."""
    return path.suffix in _BUILD_PRODUCTS or ".git" in path.parts


def _changed_on_disk(server: Server, uris: Iterable[str]) -> None:
    if paths := [path for path in map(path_of, uris) if path and not _is_build_noise(path)]:
        server.scheduler.change(lambda workspace: workspace.files_changed(paths))
        for path in paths:
            follow_disk(server, path)
        refresh_lenses(server)
        refresh_hints(server)
