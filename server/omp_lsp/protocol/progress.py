"""Shows long work in the editor."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from omp_lsp.protocol.markup import inert
from omp_lsp.protocol.server import Server


@asynccontextmanager
async def showing_progress(
    server: Server, title: str, first_step: str, cancellable: bool = True
) -> AsyncIterator[Callable[[str], object]]:
    """Gives a function by which any thread can report the next step. The user's Cancel cancels the task."""
    progress, token, task = server.work_done_progress, str(uuid.uuid4()), asyncio.current_task()
    if not await _create(server, token):
        yield lambda step: None
        return

    def report(step: str) -> None:
        if token in progress.tokens:
            progress.report(token, types.WorkDoneProgressReport(message=step))

    begin = types.WorkDoneProgressBegin(inert(title), message=first_step, cancellable=cancellable)
    progress.begin(token, begin)
    if cancellable and task:
        progress.tokens[token].add_done_callback(lambda _: task.cancel())
    try:
        yield lambda step: server.loop.call_soon_threadsafe(report, step)
    finally:
        progress.end(token, types.WorkDoneProgressEnd())


async def _create(server: Server, token: str) -> bool:
    if not server.client_offers("window.work_done_progress"):
        return False
    try:
        await server.work_done_progress.create_async(token)
    except JsonRpcException:
        return False
    return True


async def show_indexing(server: Server) -> NoReturn:
    while True:
        done, total = await server.indexing.get()
        async with showing_progress(server, "Indexing", f"{total:,} files", cancellable=False) as report:
            while done < total:
                report(f"{done:,} of {total:,} files")
                done, total = await server.indexing.get()
