"""Searches of the workspace that may take minutes, with progress and partial results.

A search answers for the text as it was when it was asked, so typing does not start it again. A wide one gets
an analysis of its own, which forgets the files that are done, and so leaves the editor's as it was.
"""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from lsprotocol import types

from compiler_core.analysis import Analysis
from compiler_core.ide.api import Search
from omp_lsp.protocol.locations import Locations
from omp_lsp.protocol.progress import showing_progress
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.scheduler import TURN_SECONDS
from omp_lsp.scheduling.workspace import Workspace

Found = TypeVar("Found", bound=Hashable)
Item = TypeVar("Item")

FILES_REMEMBERED = 100
SECONDS_A_REPORT = 1.0
_SHORT_TRIES = 3

Start = Callable[[Workspace], tuple[Analysis, Search[Found] | None]]


class _Work(Generic[Found, Item]):
    """The analysis thread calls it again after each interruption. Any thread may read what it has so far."""

    def __init__(
        self, server: Server, start: Start[Found], convert: Callable[[Locations, list[Found]], list[Item]]
    ) -> None:
        self._server, self._start, self._convert = server, start, convert
        self._own: Workspace | None = None
        self._started: tuple[Workspace, Analysis, Search[Found]] | None = None
        self._seen: set[Found] = set()
        self._tries = 0
        """At the current file."""
        self.items: list[Item] = []
        self.step = "Finding the files"

    def __call__(self, given: Workspace) -> None:
        workspace = self._own or given
        if not (self._started and self._started[0] is workspace):
            analysis, search = self._start(workspace)
            if search is None:
                return None
            if not self._own and search.has_more_files_than(FILES_REMEMBERED):
                self._own = workspace.copy()
                return self(given)
            self._started = workspace, analysis, search
        _, analysis, search = self._started
        while (found := self._next_file(analysis, search)) is not None:
            new = [item for item in dict.fromkeys(found) if item not in self._seen]
            self._seen.update(new)
            self.items += self._convert(Locations(self._server, analysis), new)
            self.step = f"{search.files_done:,} of {search.files_found:,} files"
            if self._own and search.files_done % FILES_REMEMBERED == 0:
                analysis.forget_unused()

    def _next_file(self, analysis: Analysis, search: Search[Found]) -> list[Found] | None:
        """A long file may need more than a turn to get to its next query, so each further try is longer."""
        db, self._tries = analysis.db, self._tries + bool(search.files_found)
        should_cancel = db.should_cancel
        patience = TURN_SECONDS * 2 ** (self._tries - _SHORT_TRIES) if self._tries > _SHORT_TRIES else 0
        until = time.monotonic() + patience
        db.should_cancel = lambda: should_cancel() and time.monotonic() >= until
        try:
            found = search.next_file()
        finally:
            db.should_cancel = should_cancel
        self._tries = 0
        return found


async def searched(
    server: Server,
    title: str,
    token: types.ProgressToken | None,
    start: Start[Found],
    convert: Callable[[Locations, list[Found]], list[Item]],
) -> list[Item]:
    """`token` is the one for partial results. Once one is sent all must be, and the answer is empty."""
    work, sent = _Work(server, start, convert), 0

    def send() -> None:
        nonlocal sent
        if token is not None and (new := work.items[sent:]):
            server.progress(types.ProgressParams(token, new))
            sent += len(new)

    answer = server.ask(work, keeps_text=True)
    try:
        await asyncio.wait([answer], timeout=SECONDS_A_REPORT)
        if not answer.done():
            async with showing_progress(server, title, work.step) as report:
                while not answer.done():
                    report(work.step)
                    send()
                    await asyncio.wait([answer], timeout=SECONDS_A_REPORT)
        await answer
    finally:
        answer.cancel()
    if sent:
        send()
    return [] if sent else work.items
