"""The findings of closed files, and the VS Code extension's list of kernels.

Both come from a child process (`workers/overview.py`), which goes through the files whenever typing pauses.
An edit ends the round after the present file. The next round starts with the open files, and goes on with
those that have waited longest, so every file has its turn. A change to a file that is no source waits for
the round to end, since a running program or a build may write for hours.
"""

import asyncio
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from lsprotocol import types

from compiler_core.results import Diagnostic
from compiler_core.survey.blind_spots import sentences
from omp_lsp.common.text import printable
from omp_lsp.protocol.diagnostics import converted
from omp_lsp.protocol.server import Server
from omp_lsp.scheduling.documents import uri_of
from omp_lsp.scheduling.workspace import Snapshot, Workspace
from omp_lsp.workers.child import Child, ChildFailure
from omp_lsp.workers.overview import MOST_BYTES, FileOverview, Files, ListedKernel, Question

_PAUSE_SECONDS = 0.7
_MOST_RESTARTS = 3
"""Without a change. A process that lacks memory would fail at every file."""
_KERNELS_CHANGED = "omp-lsp/kernelsChanged"

_Shown = list[tuple[Diagnostic, types.Diagnostic]]


def register(server: Server) -> None:
    check = _WorkspaceCheck(server)
    server.scheduler.after_changes(check.after_change)

    @server.feature("omp-lsp/kernels")
    def kernels(_: Any) -> dict[str, object]:
        return check.kernels()


class _WorkspaceCheck:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._child = Child("omp_lsp.workers.overview_process", "the check of the workspace")
        self._rounds: asyncio.Task[None] | None = None
        self._is_outdated = False
        self._is_edited = False
        self._edits = 0
        self._failed: set[Path] = set()
        """The files at which the process failed. They go last, so that they keep no other from its turn."""
        self._files: dict[Path, FileOverview] = {}
        self._shown: dict[Path, _Shown] = {}
        """Each file's findings, converted once, since the event loop must stay free for keystrokes."""
        self._turns: dict[Path, int] = {}
        """When each file last had one."""
        self._clock = count()
        self._wants_kernels = False
        """They cost lowering, so they wait for the first request."""
        self._is_searching = True
        self._told: set[str] = set()

    def after_change(self, workspace: Workspace) -> Iterator[None]:
        old, self._edits = self._edits, workspace.edits
        self._server.loop.call_soon_threadsafe(self._outdate, old != self._edits)
        yield

    def kernels(self) -> dict[str, object]:
        """What is known now. A notification says when that changes."""
        if not self._wants_kernels:
            self._wants_kernels = self._is_searching = True
            self._outdate(is_edit=False)
        built = {fingerprint.digest: build for fingerprint, build in self._server.builds.items()}

        def row(path: Path, kernel: ListedKernel) -> dict[str, object]:
            build = built.get(kernel.digest) if kernel.digest and not kernel.obstacle else None
            return {
                "uri": uri_of(path),
                "line": kernel.line,
                "procedure": printable(kernel.procedure),
                "mode": kernel.mode,
                "obstacle": kernel.obstacle and printable(kernel.obstacle),
                "findings": {f"{kind}s": kernel.findings[kind] for kind in ("error", "warning", "hint")},
                "build": build and build._asdict(),
            }

        return {
            "kernels": [
                row(path, kernel)
                for path in sorted(self._files, key=lambda path: str(path).lower())
                for kernel in self._files[path].kernels
            ],
            "isSearching": self._is_searching,
            "unseen": list(map(printable, sentences([file.switched_off for file in self._files.values()]))),
        }

    def _outdate(self, is_edit: bool) -> None:
        self._is_outdated = True
        self._is_edited |= is_edit
        if self._rounds is None or self._rounds.done():
            self._rounds = self._server.loop.create_task(self._catch_up())

    async def _catch_up(self) -> None:
        while self._is_outdated:
            self._is_edited = False
            await asyncio.sleep(_PAUSE_SECONDS)
            if not self._is_edited:
                self._is_outdated = False
                await self._round(await self._server.ask(Workspace.snapshot))

    async def _round(self, snapshot: Snapshot) -> None:
        with_kernels = self._wants_kernels
        if not (with_kernels or (self._server.checks_workspace and snapshot.folders)):
            self._child.stop()  # It would miss what this snapshot says of the disk.
            self._files, self._shown = {}, {}
            self._publish()
            return
        files: Files = await self._ask(snapshot) or Files([], [], [])
        offloading = set(files.offloading)
        paths = dict.fromkeys((*files.offloading, *(files.others if self._server.checks_workspace else ())))
        self._files = {path: file for path, file in self._files.items() if path in paths}
        self._shown = {path: shown for path, shown in self._shown.items() if path in paths}
        self._publish()
        self._kernels_changed()
        for folder in files.too_large if self._server.checks_workspace else ():
            self._tell_once(
                f"{folder.name} has over {MOST_BYTES // 10**6} MB of Fortran without target directives, so "
                "those files are checked only while they are open."
            )

        def turn(path: Path) -> tuple[bool, bool, int]:
            return path in self._failed, path not in snapshot.documents, self._turns.get(path, -1)

        for path in sorted(paths, key=turn):
            if self._is_edited:
                return
            if not (file := await self._ask(Question(path, with_kernels and path in offloading))):
                # A new process knows nothing before the next round's snapshot.
                self._is_outdated |= path not in self._failed and len(self._failed) < _MOST_RESTARTS
                self._failed.add(path)
                self._turns[path] = next(self._clock)
                break
            self._failed.discard(path)
            self._store(path, file)
        if with_kernels and self._is_searching:
            self._is_searching = False
            self._kernels_changed()

    async def _ask(self, request: Snapshot | Question) -> Any:
        answer = await asyncio.to_thread(self._child.ask, request)
        if isinstance(answer, ChildFailure):
            self._tell_once(f"Closed files and the list of kernels may be out of date: {answer.message}")
            return None
        return answer

    def _store(self, path: Path, file: FileOverview) -> None:
        old = self._files.get(path)
        self._files[path], self._turns[path] = file, next(self._clock)
        if file.diagnostics != (old.diagnostics if old else ()):
            shown = converted(self._server, file.diagnostics, file.lines.__getitem__)
            self._shown[path] = list(zip(file.diagnostics, shown, strict=True))
            self._publish()
        if old is None or (file.kernels, file.switched_off) != (old.kernels, old.switched_off):
            self._kernels_changed()

    def _publish(self) -> None:
        """A finding may be found from several files, and is shown once, where it stands."""
        files: dict[Path, dict[object, types.Diagnostic]] = {}
        for path in sorted(self._shown) if self._server.checks_workspace else ():
            for found, shown in self._shown[path]:
                key = found.span.line, found.span.column, found.code, found.message
                files.setdefault(found.span.path, {}).setdefault(key, shown)
        self._server.publications.replace(
            "workspace", {path: list(own.values()) for path, own in files.items()}
        )

    def _kernels_changed(self) -> None:
        if self._wants_kernels:
            self._server.protocol.notify(_KERNELS_CHANGED)

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._server.tell(message)
