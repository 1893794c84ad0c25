"""Code actions: fixes, rewrites and, for editors without lenses, the lenses' commands."""

from lsprotocol import types

from compiler_core.analysis import Analysis
from omp_lsp.features.lenses import commands_on
from omp_lsp.features.ports import ports
from omp_lsp.features.project import macro_fixes
from omp_lsp.features.quick_fixes import quick_fixes
from omp_lsp.features.rewrites import rewrites
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

_Action = types.CodeAction | types.Command


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(actions)


async def actions(server: Server, params: types.CodeActionParams) -> list[_Action] | None:
    def answer(analysis: Analysis, document: Document) -> list[_Action]:
        sources = (quick_fixes, macro_fixes, rewrites, ports, _commands)
        return [action for source in sources for action in source(server, params, analysis, document)]

    return await server.read(params.text_document.uri, answer)


def _commands(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.Command]:
    # These mend nothing, so they match no kind and should not light a bulb on every line of a kernel.
    if params.context.only or params.context.trigger_kind == types.CodeActionTriggerKind.Automatic:
        return []
    line = params.range.start.line
    found: dict[str, types.Command] = {}
    for _, command in commands_on(server, analysis, document, range(line, line + 1)):
        found.setdefault(command.command, command)  # A nested region stands for the one around it.
    return list(found.values())
