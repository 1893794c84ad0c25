"""Runs the file's program, with checks or without, in a child process that a cancellation ends."""

import asyncio
import os
import signal
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import Analysis
from compiler_core.results import Note, Refusal
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Outcome, Process
from compiler_core.runtime.recording import Recording
from omp_lsp.common.faults import require_posix, whole_line
from omp_lsp.common.running import (
    choose_device,
    configured_options,
    gap_notes,
    make_job,
    stops_a_run,
)
from omp_lsp.common.text import count
from omp_lsp.features.program_output import ProgramOutput
from omp_lsp.features.run_findings import read_run, show_run, texts_of
from omp_lsp.protocol.commands import RUN_PROGRAM, RUN_WITH_CHECKS, CommandArgument, analyse, register_command
from omp_lsp.protocol.progress import showing_progress
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import UNTITLED


class _Compiled(NamedTuple):
    device: str
    job: Job
    notes: list[str]
    texts: dict[Path, list[str]]


def register(server: Server) -> None:
    register_command(server, RUN_PROGRAM, partial(run, with_checks=False))
    register_command(server, RUN_WITH_CHECKS, partial(run, with_checks=True))


async def run(server: Server, target: CommandArgument, with_checks: bool) -> dict[str, object]:
    require_posix(target.path)
    compiling = analyse(server, target, partial(_compile, target, with_checks))
    output, crash, found = ProgramOutput(server), "", {}
    async with showing_progress(server, f"Running {target.path.name}", "Compiling") as report:
        compiled = await compiling
        show_run(server, None)
        output.say("".join(f"{note}\n" for note in compiled.notes))
        report("Generating code")
        on_start = partial(report, f"On {compiled.device}")
        if with_checks:
            outcome, place = await _run_checked(server, target, compiled, output, on_start)
            crash = f"{Refusal(place)}\n" if place else ""
            found = {"findings": len(server.last_run.findings if server.last_run else ())}
        else:
            outcome = await _run(target, compiled.job, output, on_start)
    crash = (f"omp-lsp: error: {outcome.crash}\n" if outcome.crash else "") + crash
    output.say(crash)
    if not output.is_streamed:
        checked = f", with {count(found['findings'], 'finding')}" if found else ""
        ended = f"{target.path.name} ended with status {outcome.status} on {compiled.device}{checked}"
        server.tell(f"{ended}; its output is in the log")
    return {"exitCode": outcome.status, "output": output.kept + crash, "device": compiled.device, **found}


def _compile(target: CommandArgument, with_checks: bool, analysis: Analysis) -> _Compiled:
    if errors := list(filter(stops_a_run, analysis.language_errors(target.path))):
        raise Refusal(*(Note(error.span, error.message) for error in errors))
    options = replace(configured_options(analysis, target.path), check=with_checks)
    try:
        device, arch = choose_device("cpu" if with_checks or target.arch == "cpu" else options.device)
    except Failure as failure:
        raise Refusal(Note(whole_line(target.path, 0), f"cannot run on a GPU: {failure}")) from None
    job = make_job(analysis, [target.path], arch, options)
    notes = gap_notes(job.program, partial(os.path.relpath, start=analysis.root))
    return _Compiled(
        device, job, list(notes), texts_of(analysis, set(job.program.files if with_checks else ()))
    )


async def _run(
    target: CommandArgument, job: Job, output: ProgramOutput, on_start: Callable[[], object]
) -> Outcome:
    folder = Path.home() if target.path.parent == UNTITLED else target.path.parent
    async with output.collecting() as sink:
        with sink:
            process = Process(job, sink, folder)
        with process:
            return await asyncio.to_thread(process.wait, on_start)


async def _run_checked(
    server: Server,
    target: CommandArgument,
    compiled: _Compiled,
    output: ProgramOutput,
    on_start: Callable[[], object],
) -> tuple[Outcome, Note | None]:
    """With the place of a crash. A long run that is cancelled keeps what it has found so far."""
    job, outcome = compiled.job, Outcome(128 + signal.SIGINT)
    with Recording() as recording:
        try:
            outcome = await _run(target, replace(job, recording=recording.folder), output, on_start)
        finally:
            record = await asyncio.to_thread(recording.read)
            last_run, place = await analyse(
                server,
                target,
                lambda analysis: read_run(analysis, target.path, job, compiled.texts, record, outcome),
            )
            show_run(server, last_run)
    return outcome, place
