"""The commands above each target directive. They are code actions too, for editors that have no lenses."""

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Region
from omp_lsp.commands import BUILD_KERNEL, SHOW_DEVICE_IR, SHOW_HOST_IR
from omp_lsp.documents import Document
from omp_lsp.features.hints import write_out_clauses
from omp_lsp.features.quick_fixes import quick_fixes
from omp_lsp.server import Server

_Action = types.CodeAction | types.Command

_TITLES = {
    SHOW_DEVICE_IR: "Show device IR",
    SHOW_HOST_IR: "Show host IR",
    BUILD_KERNEL: "Build offload kernel",
}


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(lenses)
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(actions)


def refresh_lenses(server: Server) -> None:
    """A macro defined elsewhere can switch a region on or off."""
    if server.client_offers("workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


async def lenses(server: Server, params: types.CodeLensParams) -> list[types.CodeLens] | None:
    def answer(analysis: Analysis, document: Document) -> list[types.CodeLens]:
        return [
            types.CodeLens(_first_line(server, document, region), command)
            for region in _regions(analysis, document)
            for command in _commands(document, region)
        ]

    return await server.read(params.text_document.uri, answer)


async def actions(server: Server, params: types.CodeActionParams) -> list[_Action] | None:
    def answer(analysis: Analysis, document: Document) -> list[_Action]:
        edits = (each(server, params, analysis, document) for each in (quick_fixes, write_out_clauses))
        return [*(action for actions in edits for action in actions), *commands(analysis, document)]

    def commands(analysis: Analysis, document: Document) -> list[types.Command]:
        # These mend nothing, so they match no kind and should not light a bulb on every line of a kernel.
        if params.context.only or params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
            return []
        line = params.range.start.line
        around = (
            each for each in _regions(analysis, document) if each.directive.line <= line <= each.last_line
        )
        region = next(around, None)
        return _commands(document, region) if region else []

    return await server.read(params.text_document.uri, answer)


def _regions(analysis: Analysis, document: Document) -> list[Region]:
    return [region for region in analysis.regions(document.path) if region.directive.path == document.path]


def _first_line(server: Server, document: Document, region: Region) -> types.Range:
    start = server.encoding.range(document.lines, region.directive).start
    return types.Range(start, start)


def _commands(document: Document, region: Region) -> list[types.Command]:
    target = {"uri": document.uri, "line": region.directive.line}
    return [types.Command(title=title, command=name, arguments=[target]) for name, title in _TITLES.items()]
