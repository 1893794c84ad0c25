"""Starts a compiled program in a child process, which ends when this one does, and says how it ended."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO, Self

from compiler_core.codegen.products import ProgramCode

CHILD = "compiler_core.runtime.child"
ACTIVITY_BYTES = 1024
"""The file that the two share starts with what the child is doing. The job follows."""

# By name, since the server imports this on Windows too, which lacks some of them.
_CRASHES = {
    "SIGSEGV": "it used memory that is not its own, or overflowed its stack",
    "SIGBUS": "it used memory that is not its own",
    "SIGFPE": "it divided an integer by zero",
    "SIGABRT": "it aborted",
    **dict.fromkeys(("SIGILL", "SIGTRAP"), "an allocation or a check failed"),
}


@dataclass(frozen=True, slots=True)
class Job:
    program: ProgramCode
    command: tuple[str, ...]
    """The program's name and its arguments."""
    trace: bool = False
    like_gpu: bool = False
    """Whether the cpu device is to launch several teams of several warps, which is slower."""


@dataclass(frozen=True, slots=True)
class Outcome:
    status: int
    crash: str | None = None


class Process:
    """Use it in a `with` statement, whose end kills the program if it still runs."""

    def __init__(
        self, job: Job, output: IO[bytes] | None = None, folder: os.PathLike[str] | None = None
    ) -> None:
        """With an `output`, all that the program writes goes there, and it has no input."""
        self._shared = TemporaryFile()  # noqa: SIM115 (it lives as long as the child)
        self._shared.write(bytes(ACTIVITY_BYTES) + pickle.dumps(job))
        self._shared.flush()
        watched, self._lifeline = os.pipe()
        passed = self._shared.fileno(), watched
        # -P keeps the current folder, which may be an untrusted workspace, off the import path.
        command = [sys.executable, "-P", "-m", CHILD, *map(str, passed)]
        stdin = subprocess.DEVNULL if output else None
        self._child = subprocess.Popen(
            command, stdin=stdin, stdout=output, stderr=output, cwd=folder, pass_fds=passed
        )
        os.close(watched)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        os.close(self._lifeline)
        self._shared.close()

    def wait(self) -> Outcome:
        status = self._child.wait()
        if status >= 0:
            return Outcome(status)
        if -status in (signal.SIGINT, signal.SIGPIPE):
            return Outcome(128 - status)
        activity = (
            os.pread(self._shared.fileno(), ACTIVITY_BYTES, 0).partition(b"\0")[0].decode(errors="replace")
        )
        during, name = f" while {activity}" if activity else "", signal.strsignal(-status)
        if cause := {getattr(signal, signal_name): cause for signal_name, cause in _CRASHES.items()}.get(
            -status
        ):
            return Outcome(128 - status, f"the program crashed{during}: {cause} ({name})")
        return Outcome(128 - status, f"the program was ended{during} ({name})")
