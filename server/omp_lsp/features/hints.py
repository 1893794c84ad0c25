"""Inlay hints for implicit clauses."""

from pathlib import Path

from lsprotocol import types

from compiler_core.ide.api import Ide
from omp_lsp.protocol.locations import Locations, ask_about
from omp_lsp.protocol.server import Server


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_INLAY_HINT)(inlay_hints)


def refresh_hints(server: Server) -> None:
    """Hints and colours depend on the macros in the settings, in `omp-lsp.toml` and in included files."""
    if server.client_offers("workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if server.client_offers("workspace.semantic_tokens.refresh_support"):
        server.workspace_semantic_tokens_refresh(None)


async def inlay_hints(server: Server, params: types.InlayHintParams) -> list[types.InlayHint] | None:
    def answer(ide: Ide, path: Path, locations: Locations) -> list[types.InlayHint]:
        lines = range(params.range.start.line, params.range.end.line + 1)
        return [
            types.InlayHint(locations.range(after).end, clause, tooltip="\n".join(reasons), padding_left=True)
            for after, clause, reasons in ide.implicit_clauses(path, lines)
        ]

    return await ask_about(server, params.text_document.uri, answer)
