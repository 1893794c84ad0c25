import threading

import pytest

from compiler_core.query import Cancelled
from omp_lsp.scheduling import scheduler as scheduling
from omp_lsp.scheduling.documents import UNTITLED, Document
from tests.server.editor import PATIENCE_SECONDS

PATH = UNTITLED / "a"


@pytest.fixture
def scheduler(monkeypatch):
    monkeypatch.setattr(scheduling, "TURN_SECONDS", 0)
    scheduler = scheduling.Scheduler()
    type_in(scheduler, "old")
    return scheduler


def type_in(scheduler, text):
    scheduler.change(lambda workspace: workspace.put(Document("untitled:a", PATH, 1, [text])))


class LongWork:
    """Goes on until it is released, and looks out for cancellation as queries do."""

    def __init__(self):
        self.started, self.released = threading.Event(), threading.Event()

    def __call__(self, workspace):
        analysis = workspace.analysis(PATH)
        self.started.set()
        while not self.released.wait(0.001):
            if analysis.db.should_cancel():
                raise Cancelled
        return analysis.text(PATH)


def answers(scheduler):
    return scheduler.request(lambda _: True, is_superseded=bool).result(PATIENCE_SECONDS)


@pytest.mark.parametrize(("keeps_text", "seen"), [(False, "new"), (True, "old")])
def test_a_long_request_gives_way_to_requests_and_diagnostics(scheduler, keeps_text, seen):
    def diagnose(workspace):
        if workspace.documents[PATH].text == "new":
            diagnosed.set()
        yield

    work, diagnosed = LongWork(), threading.Event()
    scheduler.after_changes(diagnose)
    long = scheduler.request(work, bool, keeps_text)
    assert work.started.wait(PATIENCE_SECONDS) and answers(scheduler)
    type_in(scheduler, "new")
    assert diagnosed.wait(PATIENCE_SECONDS) and not long.done()
    work.released.set()
    assert long.result(PATIENCE_SECONDS) == seen


def test_long_diagnostics_give_way_to_a_request_and_still_come(scheduler):
    def diagnose(workspace):
        work(workspace)
        diagnosed.set()
        yield

    work, diagnosed = LongWork(), threading.Event()
    scheduler.after_changes(diagnose)
    type_in(scheduler, "new")
    assert work.started.wait(PATIENCE_SECONDS) and answers(scheduler)
    work.released.set()
    assert diagnosed.wait(PATIENCE_SECONDS)


def test_superseded_edits_are_never_analysed_and_a_fault_costs_one_job():
    scheduler, applied, analysed = scheduling.Scheduler(), [], []
    release, done = threading.Event(), threading.Event()

    def analyse(_):
        analysed.append(applied[-1])
        done.set()
        yield

    def cancelled(_):
        raise Cancelled

    scheduler.after_changes(analyse)
    scheduler.change(lambda _: release.wait(PATIENCE_SECONDS))
    for version in range(5):
        scheduler.change(lambda _, version=version: applied.append(version))
    seen = scheduler.request(lambda _: applied[-1], is_superseded=bool)
    faulty = scheduler.request(lambda _: 1 / 0, is_superseded=bool)
    overtaken = scheduler.request(cancelled, is_superseded=lambda: True)
    scheduler.change(lambda _: 1 / 0)
    scheduler.change(lambda _: applied.append(5))
    release.set()

    assert done.wait(PATIENCE_SECONDS)
    assert (analysed, seen.result()) == ([5], 4)
    assert isinstance(faulty.exception(), ZeroDivisionError)
    assert isinstance(overtaken.exception(), scheduling.Superseded)
