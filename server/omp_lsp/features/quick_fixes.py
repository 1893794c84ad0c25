"""The fixes of the diagnostics in a range, as code actions."""

from dataclasses import replace

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Edit, Fix
from compiler_core.rewrite.splicing import edit_text
from omp_lsp.common.faults import diagnose
from omp_lsp.common.text import printable, split_lines
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document, uri_of

_KIND = types.CodeActionKind.QuickFix
_MOST_TRIED = 10
"""A selection can hold every finding of a file. Further fixes are offered, but not as preferred."""


def quick_fixes(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    # Editors ask at every move of the cursor, and send the diagnostics that are there.
    is_idle = (
        params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        and not params.context.diagnostics
    )
    if is_idle or (params.context.only and _KIND not in params.context.only):
        return []
    actions: dict[Fix, types.CodeAction] = {}
    for diagnostic in diagnose(analysis, document.path, with_fixes=True):
        span = diagnostic.span
        is_in_range = span.line <= params.range.end.line and params.range.start.line <= span.end_line
        if is_in_range and (fix := diagnostic.fix):
            if len(actions) < _MOST_TRIED:
                fix = analysis.tried_fix(document.path, diagnostic)
            else:
                fix = replace(fix, is_safe=False)
            if fix is None:
                continue
            shown = server.encoding.range(document.lines, span)
            mended = [d for d in params.context.diagnostics if (d.code, d.range) == (diagnostic.code, shown)]
            edit = workspace_edit(server, analysis, document, fix.edits)
            actions[fix] = types.CodeAction(
                printable(fix.title), _KIND, mended or None, fix.is_safe, edit=edit
            )
    return list(actions.values())


def workspace_edit(
    server: Server, analysis: Analysis, document: Document, edits: tuple[Edit, ...]
) -> types.WorkspaceEdit:
    changes: dict[str, list[types.TextEdit]] = {}
    for edit in edits:
        path = edit.span.path
        is_own = path == document.path
        lines = document.lines if is_own else split_lines(analysis.text(path) or "")
        change = types.TextEdit(server.encoding.range(lines, edit.span), edit_text(lines, edit))
        changes.setdefault(document.uri if is_own else uri_of(path), []).append(change)
    return types.WorkspaceEdit(changes)
