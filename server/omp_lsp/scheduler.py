"""The one thread that owns the analysis.

Changes and requests run in the order of their arrival, so a request sees exactly the text that the editor
meant. Background work runs when neither waits, and starts again after each change. An edit that is
superseded before its turn is therefore never analysed.
"""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

from compiler_core.query import Cancelled
from omp_lsp.interpreter import freeze_survivors, start_deep_thread
from omp_lsp.workspace import Workspace

T = TypeVar("T")
Background = Callable[[Workspace], Iterator[None]]
"""Work that follows every change. It yields wherever a request may go first."""

log = logging.getLogger(__name__)


class Superseded(Exception):
    """The answer stopped being wanted before it was ready."""


class _Job(NamedTuple):
    run: Callable[[Workspace], None]
    is_change: bool


class Scheduler:
    def __init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._arrival = threading.Condition()
        self._changes_waiting = 0
        self._should_cancel: Callable[[], bool] = lambda: False
        self._background: list[Background] = []
        self._workspace = Workspace(lambda: self._should_cancel())
        start_deep_thread(self._serve)

    def after_changes(self, work: Background) -> None:
        self._background.append(work)

    def change(self, apply: Callable[[Workspace], None]) -> None:
        self._add(_Job(apply, is_change=True))

    def request(self, work: Callable[[Workspace], T], is_superseded: Callable[[], bool]) -> Future[T]:
        answer: Future[T] = Future()

        def run(workspace: Workspace) -> None:
            if not answer.set_running_or_notify_cancel():
                return
            self._should_cancel = is_superseded
            try:
                answer.set_result(work(workspace))
            except Cancelled:
                answer.set_exception(Superseded())
            except Exception as error:
                answer.set_exception(error)

        self._add(_Job(run, is_change=False))
        return answer

    def _add(self, job: _Job) -> None:
        with self._arrival:
            self._jobs.append(job)
            self._changes_waiting += job.is_change
            self._arrival.notify()

    def _take(self, wait: bool) -> _Job | None:
        with self._arrival:
            if not self._arrival.wait_for(lambda: self._jobs, timeout=None if wait else 0):
                return None
            job = self._jobs.popleft()
            self._changes_waiting -= job.is_change
            return job

    def _serve(self) -> None:
        steps: Iterator[None] | None = None
        while True:
            job = self._take(wait=steps is None)
            try:
                if job:
                    if job.is_change:
                        steps = self._background_steps()
                    self._should_cancel = lambda: False
                    job.run(self._workspace)
                elif steps:
                    self._should_cancel = lambda: self._changes_waiting > 0
                    next(steps)
            except (StopIteration, Cancelled):
                steps = None
            except Exception:
                log.exception("internal error")

    def _background_steps(self) -> Iterator[None]:
        for work in self._background:
            yield from work(self._workspace)
        freeze_survivors()
