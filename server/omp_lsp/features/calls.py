"""The call hierarchy."""

from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types

from compiler_core.ide.api import CallEdge, Ide, OutlineItem, Position
from omp_lsp.protocol.locations import Locations, ask_at
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import path_of
from omp_lsp.scheduling.workspace import Workspace

T = TypeVar("T")


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)(prepare)
    server.feature(types.CALL_HIERARCHY_INCOMING_CALLS)(incoming)
    server.feature(types.CALL_HIERARCHY_OUTGOING_CALLS)(outgoing)


def _item(locations: Locations, item: OutlineItem) -> types.CallHierarchyItem:
    return types.CallHierarchyItem(
        name=item.name,
        kind=types.SymbolKind.Function,
        uri=locations.uri(item.extent.path),
        range=locations.range(item.extent),
        selection_range=locations.range(item.name_span),
    )


async def prepare(
    server: Server, params: types.CallHierarchyPrepareParams
) -> list[types.CallHierarchyItem] | None:
    def answer(ide: Ide, at: Position, locations: Locations) -> list[types.CallHierarchyItem] | None:
        item = ide.procedure_at(at)
        return [_item(locations, item)] if item else None

    return await ask_at(server, params, answer)


async def _links(
    server: Server,
    item: types.CallHierarchyItem,
    find: Callable[[Ide, Position], list[CallEdge]],
    make: Callable[[types.CallHierarchyItem, list[types.Range]], T],
) -> list[T]:
    """The item's file need not be open."""

    def answer(workspace: Workspace) -> list[T]:
        if (path := path_of(item.uri)) is None:
            return []
        analysis, start = workspace.analysis(path), item.selection_range.start
        locations = Locations(server, analysis)
        at = Position(path, start.line, server.encoding.column(workspace.lines(analysis, path), start))
        return [
            make(_item(locations, other), list(map(locations.range, spans)))
            for other, spans in find(analysis.ide, at)
        ]

    return await server.ask(answer)


async def incoming(
    server: Server, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    return await _links(server, params.item, Ide.callers, types.CallHierarchyIncomingCall)


async def outgoing(
    server: Server, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    return await _links(server, params.item, Ide.callees, types.CallHierarchyOutgoingCall)
