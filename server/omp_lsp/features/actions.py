"""Code actions: fixes, rewrites and, for editors without lenses, the lenses' commands."""

from typing import Any

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls.exceptions import JsonRpcInvalidParams

from compiler_core.analysis import Analysis
from omp_lsp.features.lenses import commands_on
from omp_lsp.features.ports import ports
from omp_lsp.features.project import macro_fixes
from omp_lsp.features.quick_fixes import quick_fixes
from omp_lsp.features.rewrites import rewrites
from omp_lsp.features.run_findings import run_fixes
from omp_lsp.features.silencing import silencing_actions
from omp_lsp.protocol.commands import APPLY_EDIT
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

_Action = types.CodeAction | types.Command


def register(server: Server) -> None:
    server.feature(types.TEXT_DOCUMENT_CODE_ACTION)(actions)

    @server.command(APPLY_EDIT)
    async def apply_edit(*arguments: Any) -> None:
        match arguments:
            case [{"uri": str(uri), "version": int(version), "edit": dict(edit)}]:
                if uri in server.documents and server.documents[uri].version == version:
                    changes = get_converter().structure(edit, types.WorkspaceEdit)
                    await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(changes))
                else:
                    server.tell("The file has changed since that action was offered.")
            case _:
                raise JsonRpcInvalidParams("This command takes what a code action gave it.")


async def actions(server: Server, params: types.CodeActionParams) -> list[_Action] | None:
    def answer(analysis: Analysis, document: Document) -> list[_Action]:
        sources = (_fixes, macro_fixes, silencing_actions, rewrites, ports, _commands)
        found = [action for source in sources for action in source(server, params, analysis, document)]
        if server.client_offers("text_document.code_action.code_action_literal_support"):
            return found
        return [command for action in found if (command := _as_command(server, document, action))]

    return await server.read(params.text_document.uri, answer)


def _fixes(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    """A run often proposes the same as a rule."""
    found = quick_fixes(server, params, analysis, document)
    edits = [action.edit for action in found]
    return found + [
        action for action in run_fixes(server, params, analysis, document) if action.edit not in edits
    ]


def _as_command(server: Server, document: Document, action: _Action) -> types.Command | None:
    """For a client that takes nothing else."""
    if isinstance(action, types.Command):
        return action
    if action.edit and server.client_offers("workspace.apply_edit"):
        argument = {"uri": document.uri, "version": document.version, "edit": action.edit}
        return types.Command(title=action.title, command=APPLY_EDIT, arguments=[argument])
    return action.command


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
