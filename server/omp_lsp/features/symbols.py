"""The symbols of a document and of the workspace, and folding."""

from pathlib import Path

from lsprotocol import types
from lsprotocol.types import SymbolKind

from compiler_core.ide.api import Ide, OutlineItem
from omp_lsp.common.text import printable
from omp_lsp.protocol.locations import Locations, ask_about
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.workspace import Workspace

# Only kinds that every client knows.
_KINDS = {
    **dict.fromkeys(("program", "module", "submodule", "block data"), SymbolKind.Module),
    **dict.fromkeys(("subroutine", "function", "procedure", "kernel"), SymbolKind.Function),
    "type": SymbolKind.Class,
    "component": SymbolKind.Field,
    "binding": SymbolKind.Method,
    "interface": SymbolKind.Interface,
    "variable": SymbolKind.Variable,
    "constant": SymbolKind.Constant,
}
Symbols = list[types.DocumentSymbol] | list[types.SymbolInformation]


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)(document_symbols)
    server.feature(types.WORKSPACE_SYMBOL)(workspace_symbols)
    server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)(folds)


def _nested(locations: Locations, item: OutlineItem) -> types.DocumentSymbol:
    return types.DocumentSymbol(
        name=printable(item.name),
        detail=item.kind,
        kind=_KINDS[item.kind],
        range=locations.range(item.extent),
        selection_range=locations.range(item.name_span),
        children=[_nested(locations, child) for child in item.children],
    )


def _flat(locations: Locations, item: OutlineItem, container: str) -> types.SymbolInformation:
    """Editors filter by name again, so a kernel's holds that of its procedure."""
    return types.SymbolInformation(
        name=printable(f"{container}: {item.name}" if item.kind == "kernel" else item.name),
        kind=_KINDS[item.kind],
        location=locations.location(item.name_span),
        container_name=printable(container) or None,
    )


async def document_symbols(server: Server, params: types.DocumentSymbolParams) -> Symbols | None:
    def answer(ide: Ide, path: Path, locations: Locations) -> Symbols:
        items = ide.file_symbols(path) if server.navigates else []
        if server.client_offers("text_document.document_symbol.hierarchical_document_symbol_support"):
            return [_nested(locations, item) for item in items]
        return [_flat(locations, *inner) for item in items for inner in item.walk()]

    return await ask_about(server, params.text_document.uri, answer)


async def workspace_symbols(
    server: Server, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    def answer(workspace: Workspace) -> list[types.SymbolInformation]:
        found = {}
        for analysis in workspace.analyses() if server.navigates else ():
            locations = Locations(server, analysis)
            for item, container in analysis.ide.workspace_symbols(params.query):
                found[item.name_span, item.name] = _flat(locations, item, container)
        return list(found.values())

    return await server.ask(answer)


async def folds(server: Server, params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
    def answer(ide: Ide, path: Path, _: Locations) -> list[types.FoldingRange]:
        return [types.FoldingRange(start_line=first, end_line=last) for first, last in ide.folds(path)]

    return await ask_about(server, params.text_document.uri, answer)
