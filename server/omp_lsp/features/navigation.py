"""Definition, references, highlights and rename."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from compiler_core.analysis import Analysis
from compiler_core.ide.api import Ide, Position, Search
from compiler_core.results import Refusal, Span
from omp_lsp.common.text import printable
from omp_lsp.protocol.locations import Locations, ask_at, is_ours
from omp_lsp.protocol.searches import searched
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.workspace import Workspace


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_DEFINITION)(definition)
    server.feature(types.TEXT_DOCUMENT_REFERENCES)(references)
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)(highlights)
    server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)(prepare_rename)
    server.feature(types.TEXT_DOCUMENT_RENAME)(rename)


async def definition(server: Server, params: types.DefinitionParams) -> types.Location | None:
    def answer(ide: Ide, at: Position, locations: Locations) -> types.Location | None:
        span = ide.definition(at)
        return locations.location(span) if span else None

    return await ask_at(server, params, answer)


async def references(server: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if (document := server.documents.get(params.text_document.uri)) is None:
        return None

    def start(workspace: Workspace) -> tuple[Analysis, Search[Span] | None]:
        analysis = workspace.analysis(document.path)
        ide, at = analysis.ide, Locations(server, analysis).position(document, params.position)
        return analysis, ide.references(at, params.context.include_declaration) if is_ours(
            server, ide, at
        ) else None

    def convert(locations: Locations, spans: list[Span]) -> list[types.Location]:
        return list(map(locations.location, sorted(spans)))

    return await searched(server, "Finding references", params.partial_result_token, start, convert)


async def highlights(
    server: Server, params: types.DocumentHighlightParams
) -> list[types.DocumentHighlight] | None:
    def answer(ide: Ide, at: Position, locations: Locations) -> list[types.DocumentHighlight]:
        kinds = types.DocumentHighlightKind
        return [
            types.DocumentHighlight(locations.range(span), kinds.Write if is_assigned else kinds.Text)
            for span, is_assigned in ide.highlights(at)
        ]

    return await ask_at(server, params, answer)


@contextmanager
def _explaining_refusal() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        message = printable(f"Cannot rename: {refusal}")
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from None


async def prepare_rename(server: Server, params: types.PrepareRenameParams) -> types.Range | None:
    with _explaining_refusal():
        return await ask_at(
            server, params, lambda ide, at, locations: locations.range(ide.name_to_rename(at))
        )


def _can_ask(server: Server) -> bool:
    return (
        server.client_offers("workspace.workspace_edit.change_annotation_support") is not None
        and server.client_offers("text_document.rename.honors_change_annotations") is not False
    )


async def rename(server: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    def answer(ide: Ide, at: Position, locations: Locations) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit | types.AnnotatedTextEdit]] = {}
        questions: dict[str, types.ChangeAnnotation] = {}
        for span, text, doubt in ide.rename(at, params.new_name, _can_ask(server)):
            edits = changes.setdefault(locations.uri(span.path), [])
            if doubt:
                questions[doubt] = types.ChangeAnnotation(f"Rename {doubt}", needs_confirmation=True)
                edits.append(types.AnnotatedTextEdit(doubt, locations.range(span), text))
            else:
                edits.append(types.TextEdit(locations.range(span), text))
        if not questions:
            return types.WorkspaceEdit(cast("dict[str, list[types.TextEdit]]", changes))
        documents = [
            types.TextDocumentEdit(
                types.OptionalVersionedTextDocumentIdentifier(uri, locations.version(uri)), edits
            )
            for uri, edits in changes.items()
        ]
        return types.WorkspaceEdit(document_changes=documents, change_annotations=questions)

    with _explaining_refusal():
        return await ask_at(server, params, answer)
