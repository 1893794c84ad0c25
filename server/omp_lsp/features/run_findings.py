"""Shows what a checked run found, as diagnostics that stay until the next run."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Diagnostic, Note
from compiler_core.runtime.process import Job, Outcome
from compiler_core.runtime.recording import RunRecord
from omp_lsp.common.text import printable, split_lines
from omp_lsp.features.quick_fixes import workspace_edit
from omp_lsp.protocol.diagnostics import SOURCE, by_file
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import Document
from omp_lsp.scheduling.last_run import LastRun

_SOURCE = f"{SOURCE} run"
_KIND = types.CodeActionKind.QuickFix


def texts_of(analysis: Analysis, paths: set[Path]) -> dict[Path, list[str]]:
    return {path: split_lines(analysis.text(path) or "") for path in paths}


def read_run(
    analysis: Analysis,
    main: Path,
    job: Job,
    compiled: Mapping[Path, list[str]],
    record: RunRecord,
    outcome: Outcome,
) -> tuple[LastRun, Note | None]:
    """With the place of a crash. The transfers' lines are those of the `compiled` texts."""
    transfers = (
        (Path(os.path.normpath(analysis.root / made.at.file)), made.at.line - 1, made)
        for made in record.transfers
    )
    run, findings = LastRun(main, compiled, tuple(transfers)), analysis.run_findings(job.program, record)
    noted = {note.span.path for found in findings for note in (Note(found.span, ""), *found.related)}
    texts = texts_of(analysis, noted.union(compiled))
    for path, lines in texts.items():
        run = run.following(path, lines)
    crash = (
        None
        if outcome.crashed_rank is None
        else analysis.last_place(job.program, record, outcome.crashed_rank)
    )
    return replace(run, texts=texts, findings=findings), crash


def show_run(server: Server, run: LastRun | None) -> None:
    """The editor may be some edits ahead of the analysis."""
    for document in server.documents.values():
        run = run and run.following(document.path, document.lines)
    server.last_run = run
    shown = by_file(server, map(_marked, run.findings), run.texts.__getitem__, _SOURCE) if run else {}
    server.publications.replace("run", shown)


def _marked(finding: Diagnostic) -> Diagnostic:
    """Not every editor shows a diagnostic's source."""
    return replace(finding, message=f"in the last run, {finding.message}")


def follow_text(server: Server, path: Path, lines: list[str]) -> None:
    if (old := server.last_run) and (new := old.following(path, lines)) is not old:
        server.last_run = new
        if new.findings != old.findings:
            show_run(server, new)


def follow_disk(server: Server, path: Path) -> None:
    is_open = any(document.path == path for document in server.documents.values())
    if (run := server.last_run) and path in run.texts and not is_open:
        try:
            follow_text(server, path, split_lines(path.read_bytes().decode("utf-8-sig", "surrogateescape")))
        except OSError:
            show_run(
                server, replace(run, findings=tuple(own for own in run.findings if own.span.path != path))
            )


def run_fixes(
    server: Server, params: types.CodeActionParams, analysis: Analysis, document: Document
) -> list[types.CodeAction]:
    run, lines = server.last_run, range(params.range.start.line, params.range.end.line + 1)
    if (
        not run
        or run.texts.get(document.path) != document.lines
        or _KIND not in (params.context.only or [_KIND])
    ):
        return []
    return [
        types.CodeAction(
            printable(fix.title), _KIND, edit=workspace_edit(server, analysis, document, fix.edits)
        )
        for found in run.findings
        if (fix := found.fix) and found.span.path == document.path and found.span.line in lines
    ]
