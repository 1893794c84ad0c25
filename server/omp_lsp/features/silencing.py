"""What can be done about any finding: read why it matters, ignore it, or turn its rule off."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from compiler_core.analysis import CONFIGURATION_FILE, Analysis
from compiler_core.checks.reference import CODES
from compiler_core.results import Note, Refusal
from compiler_core.rewrite.silencing import with_rule_off
from compiler_core.rewrite.splicing import edit_text
from compiler_core.spec.codes import LANGUAGE_ERRORS
from omp_lsp.common.faults import diagnose, whole_line
from omp_lsp.common.files import save_over
from omp_lsp.protocol.commands import EXPLAIN, TURN_OFF, CommandArgument, analyse, register_command
from omp_lsp.protocol.diagnostics import SOURCE, write_explanation
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import UNTITLED, Document, uri_of

_KIND = types.CodeActionKind.QuickFix
_MOST_FINDINGS = 5
"""A selection can hold every finding of a file."""
_NOT_TO_BE_SILENCED = LANGUAGE_ERRORS | {"internal-error", "unused-ignore"}


def register(server: Server) -> None:
    register_command(server, EXPLAIN, explain)
    register_command(server, TURN_OFF, turn_off)


def silencing_actions(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    if params.context.only and _KIND not in params.context.only:
        return []
    ours = [
        found
        for found in params.context.diagnostics
        if found.code in CODES and (found.source or "").startswith(SOURCE)
    ]
    actions = (
        action for found in ours[:_MOST_FINDINGS] for action in _actions(server, analysis, document, found)
    )
    return list({action.title: action for action in actions}.values())


def _actions(
    server: Server, analysis: Analysis, document: Document, found: types.Diagnostic
) -> Iterator[types.CodeAction]:
    code, line = str(found.code), found.range.start.line

    def running(title: str, name: str) -> types.CodeAction:
        argument = {"uri": document.uri, "line": line, "code": code}
        return types.CodeAction(
            title, _KIND, [found], command=types.Command(title=title, command=name, arguments=[argument])
        )

    yield running(f"Explain {code}", EXPLAIN)
    if code in _NOT_TO_BE_SILENCED or found.source != SOURCE:
        return
    # One that is only shown here, and stands in another file, needs its comment there.
    if any(
        (own.code, own.span.path, own.span.line) == (code, document.path, line)
        for own in diagnose(analysis, document.path)
    ):
        edit = analysis.ide.ignore_comment(document.path, line, code)
        change = types.TextEdit(
            server.encoding.range(document.lines, edit.span), edit_text(document.lines, edit)
        )
        title = f"Ignore {code} on line {line + 1}"
        yield types.CodeAction(title, _KIND, [found], edit=types.WorkspaceEdit({document.uri: [change]}))
    if analysis.root != UNTITLED:
        yield running(f"Turn {code} off in {CONFIGURATION_FILE}", TURN_OFF)


def _code(target: CommandArgument) -> str:
    if target.code not in CODES:
        raise JsonRpcInvalidParams("`code` is that of a diagnostic.")
    return str(target.code)


async def explain(server: Server, target: CommandArgument) -> dict[str, str]:
    file = write_explanation(code := _code(target))
    server.open_file(file, f"The explanation of {code}")
    return {"uri": file.as_uri(), "text": file.read_text("utf-8")}


async def turn_off(server: Server, target: CommandArgument) -> dict[str, str]:
    """It writes the file itself. An edit would stay unsaved, and the finding with it."""
    code = _code(target)
    file = await analyse(server, target, lambda analysis: analysis.root / CONFIGURATION_FILE)
    old = file.read_bytes() if file.exists() else b""
    if (new := with_rule_off(old.decode("utf-8-sig", "surrogateescape"), code)) is None:
        raise Refusal(Note(whole_line(file, 0), "it has a mistake, so it was left as it is"))
    save_over(file, BOM_UTF8 * old.startswith(BOM_UTF8) + new.encode("utf-8", "surrogateescape"))
    server.scheduler.change(lambda workspace: workspace.files_changed([file]))
    if await analyse(server, target, lambda analysis: analysis.settings_in_force(target.path).severity(code)):
        server.tell(f"{code} is off under [rules], but the chosen configuration turns it on again.")
    return {"uri": uri_of(file)}
