"""The code actions that port: each is a job of `omp-lsp port`, at the cursor's line.

A port is tried before it is offered, which takes too long for every move of the cursor. So an action that the
user has not asked for only names the command `omp-lsp.port`. So does one that has something to tell.
"""

from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from compiler_core.analysis import Analysis
from compiler_core.porting import api
from compiler_core.porting.outcome import Port
from compiler_core.results import Note, Refusal, Span
from omp_lsp.common.text import printable
from omp_lsp.features.quick_fixes import workspace_edit
from omp_lsp.protocol.commands import CommandArgument, analyse, register_command
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

PORT = "omp-lsp.port"
_KIND = types.CodeActionKind.RefactorRewrite
_TITLES = {"data": "Keep data on the device", "openacc": "Translate to OpenMP"}
_MOST_TOLD = 5


def register(server: Server) -> None:
    register_command(server, PORT, _apply)


def ports(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    is_wanted = any(_KIND.value.startswith(kind) for kind in params.context.only or [""])
    if not is_wanted:
        return []
    line = params.range.start.line
    job = api.job_at(analysis.db, document.path, line)
    if job is None:
        return []
    title = _TITLES.get(job, "Offload this loop")
    if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
        port = api.port(analysis.db, [document.path], job, line)
        if port.edits and not (port.undone or port.remarks):
            return [
                types.CodeAction(title, _KIND, edit=workspace_edit(server, analysis, document, port.edits))
            ]
        if not port.edits and server.client_offers("text_document.code_action.disabled_support"):
            reason = printable(_told((*port.undone, *port.remarks)) or "there is nothing to change")
            return [types.CodeAction(title, _KIND, disabled=types.CodeActionDisabled(reason))]
    command = types.Command(title=title, command=PORT, arguments=[{"uri": document.uri, "line": line}])
    return [types.CodeAction(title, _KIND, command=command)]


async def _apply(server: Server, target: CommandArgument) -> dict[str, object]:
    document = next((own for own in server.documents.values() if own.path == target.path), None)

    def prepare(analysis: Analysis) -> tuple[Port, types.WorkspaceEdit]:
        job = api.job_at(analysis.db, target.path, target.line)
        if job is None or document is None:
            raise _nothing_at(target.path, target.line)
        port = api.port(analysis.db, [target.path], job, target.line)
        if not port.edits:
            raise (
                Refusal(*port.undone, *port.remarks)
                if port != Port()
                else _nothing_at(target.path, target.line)
            )
        return port, workspace_edit(server, analysis, document, port.edits)

    before = dict(server.documents)
    port, edit = await analyse(server, target, prepare)
    if not all(map(server.is_current, before.values())):
        raise JsonRpcException("A document has changed.", types.LSPErrorCodes.ContentModified)
    result = await server.workspace_apply_edit_async(
        types.ApplyWorkspaceEditParams(edit, "Port to OpenMP offload")
    )
    for notes, kind in ((port.undone, types.MessageType.Warning), (port.remarks, types.MessageType.Info)):
        if notes and result.applied:
            server.tell(_told(notes), kind)
    return {"applied": result.applied}


def _nothing_at(path: Path, line: int) -> Refusal:
    return Refusal(
        Note(Span(path, line, 0, line + 1, 0), "there is nothing to port on this line of an open file")
    )


def _told(notes: tuple[Note, ...]) -> str:
    more = f"\n... and {len(notes) - _MOST_TOLD} more" if notes[_MOST_TOLD:] else ""
    return str(Refusal(*notes[:_MOST_TOLD])) + more
