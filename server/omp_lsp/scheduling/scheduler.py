"""The one thread that owns the analysis.

Changes and requests start in the order of their arrival, so a request sees exactly the text that the editor
meant. Background work runs when neither waits, and starts again after each change. An edit that is
superseded before its turn is therefore never analysed.

Long work gives way to whatever waits, and starts again afterwards. That loses little, since the queries
that it finished are remembered.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from compiler_core.query import Cancelled
from omp_lsp.common.interpreter import DeepThread, freeze_survivors
from omp_lsp.scheduling.workspace import Workspace

T = TypeVar("T")
Change = Callable[[Workspace], None]
Background = Callable[[Workspace], Iterator[None]]
"""Work that follows every change. It yields wherever a request may go first."""

TURN_SECONDS = 0.2

log = logging.getLogger(__name__)


class Superseded(Exception):
    """The answer stopped being wanted before it was ready."""


@dataclass
class _Request:
    work: Callable[[Workspace], Any]
    is_superseded: Callable[[], bool]
    keeps_text: bool
    workspace: Workspace
    answer: Future[Any] = field(default_factory=Future)


class Scheduler:
    def __init__(self, on_indexing: Callable[[int, int], object] = lambda done, total: None) -> None:
        self._jobs: deque[Change | _Request] = deque()
        self._arrival = threading.Condition()
        self._changes_waiting = 0
        self._interrupted: deque[_Request] = deque()
        self._background: list[Background] = []
        self._steps: Iterator[None] | None = None
        self._should_cancel: Callable[[], bool] = lambda: False
        self._workspace = Workspace(lambda: self._should_cancel(), on_indexing)
        DeepThread(self._serve)

    def after_changes(self, work: Background) -> None:
        self._background.append(work)

    def change(self, apply: Change) -> None:
        self._add(apply)

    def request(
        self, work: Callable[[Workspace], T], is_superseded: Callable[[], bool], keeps_text: bool = False
    ) -> Future[T]:
        """Work that gave way goes on with the newest text, unless it `keeps_text`. Cancelling stops it."""
        request = _Request(work, is_superseded, keeps_text, self._workspace)
        self._add(request)
        return request.answer

    def _add(self, job: Change | _Request) -> None:
        with self._arrival:
            self._jobs.append(job)
            self._changes_waiting += not isinstance(job, _Request)
            self._arrival.notify()

    def _take(self) -> Change | _Request | None:
        with self._arrival:
            self._arrival.wait_for(lambda: self._jobs or self._steps or self._interrupted)
            if not self._jobs:
                return None
            job = self._jobs.popleft()
            self._changes_waiting -= not isinstance(job, _Request)
            return job

    def _serve(self) -> None:
        while True:
            job = self._take()
            try:
                if isinstance(job, _Request):
                    self._answer(job)
                elif job:
                    self._apply(job)
                elif self._steps:
                    self._step(self._steps)
                else:
                    self._resume(self._interrupted.popleft())
            except Exception:
                log.exception("internal error")

    def _apply(self, change: Change) -> None:
        for request in self._interrupted:
            if request.keeps_text and request.workspace is self._workspace:
                request.workspace = self._workspace.copy()
        self._steps = self._background_steps()
        self._should_cancel = lambda: False
        change(self._workspace)

    def _answer(self, request: _Request) -> None:
        answer, ends_at = request.answer, time.monotonic() + TURN_SECONDS
        self._should_cancel = lambda: (
            answer.cancelled()
            or request.is_superseded()
            or (bool(self._jobs or self._steps) and time.monotonic() > ends_at)
        )
        if answer.cancelled():
            return
        try:
            result = request.work(request.workspace)
        except Cancelled:
            self._interrupted.append(request)
        except Exception as error:
            _fail(answer, error)
        else:
            if answer.set_running_or_notify_cancel():
                answer.set_result(result)

    def _resume(self, request: _Request) -> None:
        if request.is_superseded():
            _fail(request.answer, Superseded())
        else:
            self._answer(request)

    def _step(self, steps: Iterator[None]) -> None:
        ends_at = time.monotonic() + TURN_SECONDS
        self._should_cancel = lambda: (
            self._changes_waiting > 0 or (bool(self._jobs) and time.monotonic() > ends_at)
        )
        try:
            next(steps)
        except StopIteration:
            self._steps = None
        except Cancelled:
            self._steps = self._background_steps()

    def _background_steps(self) -> Iterator[None]:
        for work in self._background:
            yield from work(self._workspace)
        freeze_survivors()


def _fail(answer: Future[Any], error: Exception) -> None:
    if answer.set_running_or_notify_cancel():
        answer.set_exception(error)
