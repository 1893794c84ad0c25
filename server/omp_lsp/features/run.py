"""Runs the file's program in a child process, which ends if the request is cancelled."""

import asyncio
import os
from collections import deque
from functools import partial
from pathlib import Path
from typing import IO

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.results import Note, Refusal
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Process
from omp_lsp.common.faults import whole_line
from omp_lsp.common.running import (
    choose_device,
    configured_options,
    gap_notes,
    make_job,
    require_posix,
    stops_a_run,
    warnings_note,
)
from omp_lsp.common.text import printable
from omp_lsp.protocol.commands import RUN_PROGRAM, CommandArgument, analyse, register_command
from omp_lsp.protocol.progress import showing_progress
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import UNTITLED

_CHUNK_BYTES, _CHUNKS_KEPT = 64 * 1024, 16


def register(server: Server) -> None:
    register_command(server, RUN_PROGRAM, run)


async def run(server: Server, target: CommandArgument) -> dict[str, object]:
    require_posix(target.path)

    def compile_(analysis: Analysis) -> tuple[str, Job, list[str]]:
        if errors := [
            diagnostic for diagnostic in analysis.diagnostics(target.path) if stops_a_run(diagnostic)
        ]:
            raise Refusal(*(Note(error.span, error.message) for error in errors))
        options = configured_options(analysis, target.path)
        try:
            name, arch = choose_device("cpu" if target.arch == "cpu" else options.device)
        except Failure as failure:
            raise Refusal(Note(whole_line(target.path, 0), f"cannot run on a GPU: {failure}")) from None
        job = make_job(analysis, [target.path], arch, options)
        shown = partial(os.path.relpath, start=analysis.root)
        return name, job, [*warnings_note(analysis, job.program), *gap_notes(job.program, shown)]

    compiling = analyse(server, target, compile_)
    async with showing_progress(server, f"Running {target.path.name}", "Compiling") as report:
        device, job, notes = await compiling
        if notes:
            server.window_log_message(
                types.LogMessageParams(types.MessageType.Info, printable("\n".join(notes)))
            )
        report("Generating code")
        reading, writing = os.pipe()
        source = os.fdopen(reading, "rb")  # At once, so that it is closed if the program cannot start.
        folder = Path.home() if target.path.parent == UNTITLED else target.path.parent
        with os.fdopen(writing, "wb") as sink:
            process = Process(job, sink, folder)
        with process:
            output, outcome = await asyncio.gather(
                asyncio.to_thread(_last_of, source),
                asyncio.to_thread(process.wait, partial(report, f"On {device}")),
            )
    output += f"omp-lsp: error: {outcome.crash}\n" if outcome.crash else ""
    server.window_log_message(types.LogMessageParams(types.MessageType.Info, output))
    server.tell(
        f"{target.path.name} ended with status {outcome.status} on {device}; its output is in the log"
    )
    return {"exitCode": outcome.status, "output": output}


def _last_of(stream: IO[bytes]) -> str:
    """A program may print without end."""
    with stream:
        chunks = deque(enumerate(iter(partial(stream.read, _CHUNK_BYTES), b"")), _CHUNKS_KEPT)
    cut = "[earlier output is left out]\n" if chunks and chunks[0][0] else ""
    return cut + b"".join(chunk for _, chunk in chunks).decode("utf-8", "replace")
