"""A child process that answers requests, and both sides of the exchange.

The child stays warm between requests, starts again if it dies, and exits when its input closes, so it never
outlives us. The two sides exchange pickles over the child's standard input and output.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, NoReturn, Self

from omp_lsp.common.faults import explain
from omp_lsp.common.interpreter import DeepThread, claim_stdout

_LAST_WORDS = 300

Progress = Callable[[str], object]


@dataclass(frozen=True)
class ChildFailure:
    message: str


class Child:
    """Any thread may `ask`. The calls take turns."""

    def __init__(self, module: str, title: str) -> None:
        # -P keeps the current folder, which may be an untrusted workspace, off the import path.
        self._command = [sys.executable, "-P", "-m", module]
        self._title = title
        self._turn = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def ask(self, request: object, progress: Progress = lambda step: None) -> Any:
        """The child names each step as it begins, and ends with its answer or a `ChildFailure`."""
        with self._turn:
            process = self._process if self._process and self._process.poll() is None else self._start()
            assert process.stdin and process.stdout
            with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
                process.stdin.write(pickle.dumps(request))
                process.stdin.flush()
                while isinstance(reply := pickle.load(process.stdout), str):
                    progress(reply)
                return reply
            self.stop()
            return ChildFailure(self._cause_of_death(process.returncode))

    def stop(self) -> None:
        """A request that is under way fails."""
        if (process := self._process) and process.poll() is None:
            _kill_with_its_tools(process.pid)
            process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the child)
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        return self._process

    def _cause_of_death(self, status: int) -> str:
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        self._stderr.seek(0)
        said = " ".join(self._stderr.read().decode(errors="replace").split())[-_LAST_WORDS:]
        return f"{self._title} stopped ({how})" + (f": {said}" if said else "")


def serve_parent(answer: Callable[[Any, Callable[[str], None]], object]) -> NoReturn:
    requests: SimpleQueue[object] = SimpleQueue()
    channel = claim_stdout()

    def send(reply: object) -> None:
        channel.write(pickle.dumps(reply))
        channel.flush()

    def serve() -> NoReturn:
        try:
            while True:
                try:
                    send(answer(requests.get(), send))
                except Exception as error:
                    send(ChildFailure(explain(error)))
        finally:
            os._exit(1)

    DeepThread(serve)
    # This thread only reads, so it sees the parent go even in the middle of a request.
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    _kill_with_its_tools(os.getpid())
    os._exit(0)


def _kill_with_its_tools(child: int) -> None:
    """A child leads a process group, which holds any `ptxas` that it has started."""
    with suppress(OSError):  # It has just ended by itself.
        if sys.platform == "win32":
            os.kill(child, signal.SIGTERM)
        else:
            os.killpg(child, signal.SIGKILL)
