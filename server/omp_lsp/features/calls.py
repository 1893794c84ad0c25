"""The call hierarchy."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.api import CallEdge, Ide, OutlineItem, Position, Search, edges
from compiler_core.results import Span
from omp_lsp.protocol.locations import Locations, ask_at
from omp_lsp.protocol.searches import searched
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


def _position(server: Server, workspace: Workspace, path: Path, item: types.CallHierarchyItem) -> Position:
    """The item's file need not be open."""
    start, lines = item.selection_range.start, workspace.lines(workspace.analysis(path), path)
    return Position(path, start.line, server.encoding.column(lines, start))


def _calls(
    locations: Locations,
    found: list[CallEdge],
    make: Callable[[types.CallHierarchyItem, list[types.Range]], T],
) -> list[T]:
    return [make(_item(locations, other), list(map(locations.range, spans))) for other, spans in found]


async def incoming(
    server: Server, params: types.CallHierarchyIncomingCallsParams
) -> list[types.CallHierarchyIncomingCall]:
    if (path := path_of(params.item.uri)) is None:
        return []

    def start(workspace: Workspace) -> tuple[Analysis, Search[tuple[OutlineItem, Span]] | None]:
        analysis = workspace.analysis(path)
        return analysis, analysis.ide.callers(_position(server, workspace, path, params.item))

    def convert(
        locations: Locations, found: list[tuple[OutlineItem, Span]]
    ) -> list[types.CallHierarchyIncomingCall]:
        return _calls(locations, edges(found), types.CallHierarchyIncomingCall)

    callers: dict[str, types.CallHierarchyIncomingCall] = {}
    for call in await searched(server, "Finding callers", params.partial_result_token, start, convert):
        # A caller comes once for each name by which it calls.
        first = callers.setdefault(f"{call.from_.uri} {call.from_.selection_range}", call)
        if first is not call:
            first.from_ranges = [*first.from_ranges, *call.from_ranges]
    return list(callers.values())


async def outgoing(
    server: Server, params: types.CallHierarchyOutgoingCallsParams
) -> list[types.CallHierarchyOutgoingCall]:
    if (path := path_of(params.item.uri)) is None:
        return []

    def answer(workspace: Workspace) -> list[types.CallHierarchyOutgoingCall]:
        analysis = workspace.analysis(path)
        found = analysis.ide.callees(_position(server, workspace, path, params.item))
        return _calls(Locations(server, analysis), found, types.CallHierarchyOutgoingCall)

    return await server.ask(answer)
