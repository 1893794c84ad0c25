"""Runs LLVM in a child process, because even valid IR can make it abort.

The child stays warm between kernels, starts again if it dies, and exits when its input closes, so it never
outlives us. The two sides exchange pickles over the child's standard input and output.
"""

import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from compiler_core.codegen.products import Compiled, DeviceCode
from compiler_core.results import Note, Refusal, Span

_LAST_WORDS = 300


@dataclass(frozen=True)
class Failure:
    message: str


Reply = str | Compiled | Failure
"""The child names each step as it begins, and ends with one of the others."""


class Worker:
    """Any thread may call `compile`. The calls take turns."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._child: _Child | None = None

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def compile(
        self, code: DeviceCode, place: Span, progress: Callable[[str], object] = lambda step: None
    ) -> Compiled:
        """A failure is a `Refusal` at `place`."""
        with self._turn:
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child()
            outcome = self._child.compile(code, progress)
        if isinstance(outcome, Failure):
            raise Refusal(Note(place, outcome.message))
        return outcome

    def stop(self) -> None:
        """A compilation that is under way fails."""
        if self._child:
            self._child.stop()


class _Child:
    def __init__(self) -> None:
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the child)
        # -P keeps the current folder, which may be an untrusted workspace, off the import path.
        command = [sys.executable, "-P", "-m", "omp_lsp.worker_process"]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )

    def compile(self, code: DeviceCode, progress: Callable[[str], object]) -> Compiled | Failure:
        assert self.process.stdin and self.process.stdout
        request = pickle.dumps(code)
        with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.process.stdin.write(request)
            self.process.stdin.flush()
            while True:
                reply: Reply = pickle.load(self.process.stdout)
                if not isinstance(reply, str):
                    return reply
                progress(reply)
        self.stop()
        return Failure(self._cause_of_death())

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _cause_of_death(self) -> str:
        status = self.process.returncode
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        self._stderr.seek(0)
        said = " ".join(self._stderr.read().decode(errors="replace").split())[-_LAST_WORDS:]
        return f"the code generator stopped ({how})" + (f": {said}" if said else "")
