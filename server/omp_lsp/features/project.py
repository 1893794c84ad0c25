"""Setting a project up: says what is not seen, writes `omp-lsp.toml`, and adds macros to it."""

import asyncio
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lsprotocol import types

from compiler_core.analysis import CONFIGURATION_FILE, Analysis
from compiler_core.results import Note, Refusal, Span
from compiler_core.source.branches import as_defines
from compiler_core.survey.blind_spots import sentences
from compiler_core.survey.first_configuration import insertion
from omp_lsp.common.faults import unseen, whole_line
from omp_lsp.common.text import printable, split_lines
from omp_lsp.protocol.commands import INIT, CommandArgument, analyse, register_command
from omp_lsp.protocol.progress import showing_progress
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import UNTITLED, Document, uri_of
from omp_lsp.scheduling.workspace import Workspace
from omp_lsp.workers import set_up
from omp_lsp.workers.child import Child, ChildFailure

_KIND = types.CodeActionKind.QuickFix
_TARGET = re.compile(r"\$omp\s++\w*target", re.IGNORECASE)


def register(server: Server) -> None:
    register_command(server, INIT, init)
    server.feature("omp-lsp/project")(project)
    server.scheduler.after_changes(_Notices(server).refresh)


def _defines_at(analysis: Analysis, path: Path, line: int) -> tuple[str, ...]:
    """The macros that turn on the target directive that starts on a line."""
    return next(filter(None, map(as_defines, analysis.switches_at(path, line))), ())


async def init(server: Server, target: CommandArgument) -> dict[str, object]:
    """A directive that is switched off at the target's line is among those that it turns on."""

    def plan(analysis: Analysis) -> tuple[Path, tuple[str, ...]]:
        return analysis.root, _defines_at(analysis, target.path, target.line)

    root, defines = await analyse(server, target, plan)
    if root == UNTITLED:
        raise Refusal(Note(whole_line(target.path, 0), "open the project's folder first"))
    if os.path.lexists(root / CONFIGURATION_FILE):
        return {"uri": uri_of(root / CONFIGURATION_FILE), "written": False}
    async with showing_progress(server, f"Writing {CONFIGURATION_FILE}", "Trying macros"):
        with Child(set_up.__name__, "the search for macros") as child:
            written = await asyncio.to_thread(child.ask, (root, defines))
    if isinstance(written, ChildFailure):
        raise Refusal(Note(whole_line(root / CONFIGURATION_FILE, 0), written.message))
    server.scheduler.change(lambda workspace: workspace.files_changed([written.path]))
    server.tell(
        "; ".join([f"Wrote {CONFIGURATION_FILE}. {written.outcome}".removesuffix("."), *written.remarks])
        + "."
    )
    return {"uri": uri_of(written.path), "written": True}


def macro_fixes(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    line, path = params.range.start.line, analysis.root / CONFIGURATION_FILE
    if (params.context.only and _KIND not in params.context.only) or analysis.root == UNTITLED:
        return []
    defines = _defines_at(analysis, document.path, line)
    if not defines:
        return []
    mended = [found for found in params.context.diagnostics if found.code == "inactive-target"] or None
    text = analysis.text(path)
    if text is None:
        title = f"Write {CONFIGURATION_FILE}, with {', '.join(defines)} defined"
        command = types.Command(title=title, command=INIT, arguments=[{"uri": document.uri, "line": line}])
        return [types.CodeAction(title, _KIND, mended, command=command)]
    if (addition := insertion(text, defines)) is None:
        return []
    before = split_lines(text[: addition[0]])
    place = (len(before) - 1, len(before[-1]))
    edit = types.TextEdit(server.encoding.range(split_lines(text), Span(path, *place, *place)), addition[1])
    title = f"Define {', '.join(defines)} in {CONFIGURATION_FILE}"
    return [types.CodeAction(title, _KIND, mended, edit=types.WorkspaceEdit({uri_of(path): [edit]}))]


class _Notices:
    """Says once for each project what an offloading file lacks. Regions that are off have their hints."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._looked_at: set[Path] = set()
        self._told: set[Path] = set()

    def refresh(self, workspace: Workspace) -> Iterator[None]:
        for path in [path for path in workspace.documents if path not in self._looked_at]:
            analysis = workspace.analysis(path)
            is_news = analysis.root not in self._told and _TARGET.search(workspace.documents[path].text)
            if is_news and (said := sentences([replace(unseen(analysis, path), switched_off=())])):
                self._told.add(analysis.root)
                self._server.loop.call_soon_threadsafe(self._server.tell, f"{path.name}: {'; '.join(said)}.")
            self._looked_at.add(path)
            yield


async def project(server: Server, params: Any) -> dict[str, object] | None:
    """For the VS Code extension's status bar: a file's configurations, and what is not seen in it."""

    def answer(analysis: Analysis, document: Document) -> dict[str, object]:
        return {
            "configuration": analysis.configuration,
            "configurations": analysis.configurations(),
            "unseen": list(map(printable, sentences([unseen(analysis, document.path)]))),
        }

    return await server.read(params.uri, answer)
