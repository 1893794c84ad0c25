"""The code actions that rewrite a directive and keep its meaning."""

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.rewrite.splicing import edit_text
from omp_lsp.common.text import printable
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document

_KIND = types.CodeActionKind.RefactorRewrite


def rewrites(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    is_wanted = any(_KIND.value.startswith(kind) for kind in params.context.only or [""])
    if not is_wanted:
        return []
    actions = []
    for title, edits, refusal in analysis.ide.rewrites(document.path, params.range.start.line):
        changes = [
            types.TextEdit(server.encoding.range(document.lines, edit.span), edit_text(document.lines, edit))
            for edit in edits
        ]
        if changes:
            actions.append(types.CodeAction(title, _KIND, edit=types.WorkspaceEdit({document.uri: changes})))
        elif server.client_offers("text_document.code_action.disabled_support"):
            actions.append(
                types.CodeAction(title, _KIND, disabled=types.CodeActionDisabled(printable(refusal)))
            )
    return actions
