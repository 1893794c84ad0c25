"""Starts a compiled program in a child process, which ends when this one does, and says how it ended.

The child starts while the parent still works, so that both cores are busy. Once it is given the job, it
compiles and loads that, says so, and waits for an answer. So the parent can still refuse the run, and its
display of progress is gone before the program prints. With several ranks the child then becomes `mpiexec`;
see `ranks.py`.
"""

from __future__ import annotations

import json
import mmap
import os
import pickle
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Literal, Self

from compiler_core.records import NamedTuple, immutable
from compiler_core.runtime.mpi.launcher import launcher_descriptors, rank_label

if TYPE_CHECKING:
    from compiler_core.codegen.products import CrashRow, ProgramCode

# -P keeps the current folder, which may be an untrusted workspace, off the import path.
CHILD = sys.executable, "-P", "-m", "compiler_core.runtime.child"
ACTIVITY_BYTES = 1024
"""The room for each process to say what it is doing, so that a crash can be placed."""
CRASH_OFFSET = 896
"""From here on in that room, a crashing process lists its rows of LLVM IR in JSON."""


# By name, since the server imports this on Windows too, which lacks some of them.
_CRASHES = {
    "SIGSEGV": "it used memory that is not its own, or overflowed its stack",
    "SIGBUS": "it used memory that is not its own",
    "SIGFPE": "it divided an integer by zero",
    "SIGABRT": "it aborted",
    **dict.fromkeys(("SIGILL", "SIGTRAP"), "an allocation or a check failed"),
}


@immutable
class Job:
    program: ProgramCode
    command: tuple[str, ...]
    """The program's name and its arguments."""
    trace: bool = False
    like_gpu: bool = False
    """Whether the cpu device is to launch several teams of several warps, which is slower."""
    ranks: int | None = None
    """How many processes `mpiexec` is to start. Without it, the child runs the program itself."""
    pieces: Literal["quick", "optimised"] | None = None
    """Has even a small program compiled in pieces, which start in this form."""
    trace_totals: bool = False
    recording: Path | None = None
    """The folder of a `Recording`. A program that was compiled with checks needs one."""
    objects: Mapping[str, bytes] = field(default_factory=dict)
    """What has been compiled for the ranks, by its key."""


@immutable
class Outcome:
    status: int
    crash: str | None = None
    crashed_rank: int | None = None
    """Set if a signal ended it."""
    crash_rows: tuple[CrashRow, ...] = ()


class Channels(NamedTuple):
    """The file descriptors that the child and every rank inherit."""

    job: int
    activity: int
    """A file of what each process is doing."""
    lifeline: int
    """A pipe that nothing is written to. A process ends when it is closed."""
    reports: int
    """A socket to the parent."""

    def write_job(self, job: Job) -> None:
        with os.fdopen(self.job, "r+b", closefd=False) as file:
            file.seek(0)
            pickle.dump(job, file)

    def read_job(self) -> Job:
        job: Job = pickle.loads(mmap.mmap(self.job, 0))
        return job

    def await_parent(self) -> None:
        if not os.read(self.reports, 1):
            os._exit(1)

    def await_start(self) -> None:
        os.write(self.reports, b"\n")
        self.await_parent()

    def report_end(self, rank: int, status: int) -> None:
        os.write(self.reports, f"{rank} {status}\n".encode())


class Process:
    """Use it in a `with` statement, whose end kills the program if it still runs."""

    def __init__(
        self, job: Job | None, output: IO[bytes] | None = None, folder: os.PathLike[str] | None = None
    ) -> None:
        """With an `output`, all that the program writes goes there, and it has no input. Without a `job`,
        the child gets ready for the one that `give` brings."""
        self._job, self._activity = TemporaryFile(), TemporaryFile()  # noqa: SIM115 (`__exit__` closes them)
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        self._reports, childs_end = socket.socketpair()
        channels = Channels(self._job.fileno(), self._activity.fileno(), watched, childs_end.fileno())
        self._channels, self._is_interrupted = channels, False
        self._child = subprocess.Popen(
            [*CHILD, *map(str, channels)],
            stdin=subprocess.DEVNULL if output else None,
            stdout=output,
            stderr=output,
            cwd=folder,
            pass_fds=(*channels, *launcher_descriptors()),
        )
        os.close(watched)
        childs_end.close()
        if job:
            self.give(job)

    def give(self, job: Job) -> None:
        self._ranks = job.ranks
        self._activity.truncate(ACTIVITY_BYTES * (job.ranks or 1))
        self._channels.write_job(job)
        with suppress(ConnectionError):  # `wait` says how the child ended.
            self._reports.send(b"\n")

    def interrupt(self) -> None:
        """From any thread. `wait` then returns."""
        self._is_interrupted = True
        self._lifeline.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._lifeline.close()
        self._child.kill()
        self._child.wait()
        for channel in (self._reports, self._job, self._activity):
            channel.close()

    def wait(self, on_start: Callable[[], object] = lambda: None) -> Outcome:
        """`on_start` is called between compiling and running."""
        try:
            has_started = bool(self._reports.recv(1))
        except ConnectionError:  # It ended before it had taken its job.
            has_started = False
        if has_started:
            on_start()
            with suppress(ConnectionError):  # The child has just been killed.
                self._reports.send(b"\n")
        if has_started and self._ranks:
            outcome = self._wait_for_ranks(self._ranks)
        else:
            outcome = self._outcome(self._child.wait(), 0, rank_label())
        return Outcome(128 + signal.SIGINT) if self._is_interrupted else outcome

    def _wait_for_ranks(self, total: int) -> Outcome:
        """The first that fails decides, and ends the rest."""
        finished, complaints = [], []
        with self._reports.makefile(errors="replace") as lines:
            for line in lines:
                if not (report := re.fullmatch(r"(\d+) (-?\d+)\n", line)):
                    complaints.append(line)
                    continue
                rank, status = map(int, report.groups())
                if status:
                    self._lifeline.close()
                    self._child.wait()
                    return self._outcome(status, rank, f"rank {rank}: ")
                finished.append(rank)
        status = self._child.wait()
        if len(finished) == total:
            return Outcome(0)
        if finished:
            return Outcome(1, f"rank {finished[-1]} ended without `mpi_finalize`, so the others were ended")
        if status and not complaints:  # It failed before it became mpiexec, and has said why.
            return self._outcome(status, 0, "")
        return Outcome(1, f"mpiexec failed: {''.join(complaints).strip()}")

    def _outcome(self, status: int, rank: int, label: str) -> Outcome:
        """`label` names the rank, if there are several."""
        if status >= 0:
            return Outcome(
                status, f"{label}the program ended with status {status}" if status and label else None
            )
        if -status in (signal.SIGINT, signal.SIGPIPE):
            return Outcome(128 - status)
        slot = os.pread(self._activity.fileno(), ACTIVITY_BYTES, rank * ACTIVITY_BYTES)
        activity = slot.partition(b"\0")[0].decode(errors="replace")
        during, name = f" while {activity}" if activity else "", signal.strsignal(-status)
        if cause := _CRASHES.get(next((known.name for known in signal.Signals if known == -status), "")):
            from compiler_core.codegen.products import CrashRow  # It would delay the child's start.

            rows = tuple(CrashRow(*row) for row in json.loads(slot[CRASH_OFFSET:].rstrip(b"\0") or "[]"))
            return Outcome(128 - status, f"{label}the program crashed{during}: {cause} ({name})", rank, rows)
        return Outcome(128 - status, f"{label}the program was ended{during} ({name})")
