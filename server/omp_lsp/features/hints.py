"""Inlay hints for implicit clauses, the action that writes them out, and the dimming of inactive branches."""

from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.facade import Ide
from compiler_core.results import Span
from omp_lsp.documents import Document
from omp_lsp.fixing import edit_text
from omp_lsp.places import Places, ask_about
from omp_lsp.server import Server
from omp_lsp.text import line_at

_REWRITE = types.CodeActionKind.RefactorRewrite
_LEGEND = types.SemanticTokensLegend([types.SemanticTokenTypes.Comment], [])


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(inlay_hints)
    server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)(inactive_lines)


def refresh_hints(server: Server) -> None:
    """Both depend on the macros in the settings."""
    if server.client_offers("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if server.client_offers("workspace.semantic_tokens.refresh_support"):
        server.workspace_semantic_tokens_refresh(None)


async def inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint] | None:
    def answer(ide: Ide, path: Path, places: Places) -> list[types.InlayHint]:
        lines = range(params.range.start.line, params.range.end.line + 1)
        return [
            types.InlayHint(places.range(after).end, clause, tooltip="\n".join(reasons), padding_left=True)
            for after, clause, reasons in ide.implicit_clauses(path, lines)
        ]

    return await ask_about(server, params.text_document.uri, answer)


def write_out_clauses(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    is_wanted = any(_REWRITE.value.startswith(kind) for kind in params.context.only or [""])
    if not is_wanted or not server.client_offers("text_document.code_action.code_action_literal_support"):
        return []
    edit = analysis.ide.write_out_clauses(document.path, params.range.start.line)
    if edit is None:
        return []
    text = edit_text(document.lines, edit)
    changes = {document.uri: [types.TextEdit(server.encoding.range(document.lines, edit.span), text)]}
    return [types.CodeAction("Write out the implicit clauses", _REWRITE, edit=types.WorkspaceEdit(changes))]


async def inactive_lines(server: Server, params: types.SemanticTokensParams) -> types.SemanticTokens | None:
    """As comments, which every editor with semantic tokens dims."""

    def answer(analysis: Analysis, document: Document) -> types.SemanticTokens:
        data, previous = [], 0
        for line in (line for lines in analysis.ide.inactive_lines(document.path) for line in lines):
            if text := line_at(document.lines, line):
                whole = server.encoding.range(document.lines, Span(document.path, line, 0, line, len(text)))
                data += [line - previous, 0, whole.end.character, 0, 0]
                previous = line
        return types.SemanticTokens(data)

    return await server.read(params.text_document.uri, answer)
