"""Checks the files whose results are not in the cache, on all cores. Run as a module, it is a child process.

Files that were saved in one batch go to one process again. New files go to whichever process is idle.
"""

import gc
from argparse import Namespace
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import NamedTuple

from compiler_core.analysis import Analysis, Checked
from compiler_core.cache.batches import Batch, Catalogue
from compiler_core.driver.forks import CORES
from omp_lsp.cli.sources import Source, absolute
from omp_lsp.common.faults import explain, internal_error
from omp_lsp.common.interpreter import collect_seldom

BYTES_A_CHILD = 100_000
"""Less than this is checked sooner than a child starts."""
_FILES_A_BATCH = 100

_Project = tuple[Path, tuple[Path, ...], tuple[str, ...], str | None]


class _Task(NamedTuple):
    source: Source
    batch: str
    is_new: bool
    """It may join any new batch. Only if there is none does it open one of that name."""


_Job = list[_Task]
"""What one process must do."""
_Outcome = tuple[Checked, str | None]
"""With the batch that it is in."""


def check_each(sources: Sequence[Source], arguments: Namespace) -> Generator[Checked, None, None]:
    """In the order of `sources`. The last batches are saved once it is exhausted."""
    with_fixes = arguments.format == "sarif"
    catalogues = {
        analysis: Catalogue(analysis.db, "with fixes" if with_fixes else "plain")
        for analysis in dict.fromkeys(source.analysis for source in sources)
    }
    known, jobs = _plan(sources, catalogues)
    size = sum(task.source.path.stat().st_size for job in jobs for task in job)
    children = min(CORES, len(jobs), size // BYTES_A_CHILD)
    outcomes = _here(jobs, with_fixes) if children < 2 else _in_children(jobs, children, arguments)
    batches: dict[Analysis, dict[Path, str]] = {analysis: {} for analysis in catalogues}

    def note(source: Source, outcome: _Outcome) -> None:
        known[source], batch = outcome
        if batch:
            batches[source.analysis][source.path] = batch

    try:
        with closing(outcomes):
            for source in sources:
                while source not in known:
                    note(*next(outcomes))
                yield known.pop(source)
            next(outcomes, None)
    finally:
        for analysis, catalogue in catalogues.items():
            catalogue.record(batches[analysis])


def _plan(
    sources: Sequence[Source], catalogues: dict[Analysis, Catalogue]
) -> tuple[dict[Source, Checked], list[_Job]]:
    """The results that are in date, and the jobs for the other files."""
    members: dict[tuple[Analysis, str], list[Path]] = {}
    for analysis, path in sources:
        if batch := catalogues[analysis].batch_of(path):
            members.setdefault((analysis, batch), []).append(path)
    known: dict[Source, Checked] = {}
    saved_in: dict[Source, str] = {}
    for (analysis, batch), paths in members.items():
        if (results := catalogues[analysis].results(batch, paths)) is not None:
            saved_in |= {Source(analysis, path): batch for path in paths}
            # A fix has yet to be tried.
            known |= {
                Source(analysis, path): checked
                for path, checked in results.items()
                if not any(found.fix for found in checked.diagnostics)
            }
    new = [source for source in sources if source not in saved_in]
    if len(new) <= min(len(saved_in), _FILES_A_BATCH // 10):
        # A file that was added or renamed most likely needs what its neighbours have worked out.
        nearby = {(analysis, path.parent): batch for (analysis, path), batch in saved_in.items()}
        saved_in |= {file: near for file in new if (near := nearby.get((file.analysis, file.path.parent)))}
    jobs: dict[object, _Job] = {}
    for source in (source for source in sources if source not in known):
        batch = saved_in.get(source)
        task = _Task(source, batch or catalogues[source.analysis].new_batch(source.path), batch is None)
        jobs.setdefault(batch or source, []).append(task)
    return known, sorted(jobs.values(), key=lambda job: job[0].is_new)


def _here(jobs: list[_Job], with_fixes: bool) -> Generator[tuple[Source, _Outcome], None, None]:
    checker = _Checker(is_alone=True)
    for source, batch, is_new in (task for job in jobs for task in job):
        yield source, checker.check(*source, batch, is_new, with_fixes)
    checker.finish()


def _in_children(
    jobs: list[_Job], children: int, arguments: Namespace
) -> Generator[tuple[Source, _Outcome], None, None]:
    from omp_lsp.workers.child import Child, ChildFailure  # A small check has no use for it.

    flags = tuple(map(absolute, arguments.include)), tuple(arguments.defines)
    outcomes: SimpleQueue[tuple[Source, _Outcome] | BaseException | None] = SimpleQueue()
    pending, is_stopped = iter(jobs), Event()

    def serve(child: Child) -> None:
        try:
            for source, batch, is_new in (task for job in pending for task in job):
                if is_stopped.is_set():
                    return
                project = (source.analysis.root, *flags, source.analysis.configuration)
                found = child.ask((project, source.path, batch, is_new, arguments.format == "sarif"))
                if isinstance(found, ChildFailure):
                    found = Checked([internal_error(source.path, found.message)]), None
                outcomes.put((source, found))
            if not is_stopped.is_set():
                child.ask(None)
            outcomes.put(None)
        except BaseException as error:
            outcomes.put(error)

    with ExitStack() as stack:
        started = [stack.enter_context(Child(__name__, "the analysis")) for _ in range(children)]
        stack.callback(is_stopped.set)
        for child in started:
            Thread(target=serve, args=(child,), daemon=True).start()
        for _ in started:
            for outcome in iter(outcomes.get, None):
                if isinstance(outcome, BaseException):
                    raise outcome
                yield outcome


class _Checker:
    """The work of one process. It has one batch open for each analysis."""

    def __init__(self, is_alone: bool) -> None:
        self._is_alone = is_alone
        self._open: dict[Analysis, Batch] = {}
        self._room: dict[Analysis, int] = {}
        """For more new files in the open batch."""

    def check(self, analysis: Analysis, path: Path, name: str, is_new: bool, with_fixes: bool) -> _Outcome:
        batch = self._open.get(analysis)
        if not (batch and (self._room[analysis] if is_new else batch.name == name)):
            if batch:
                batch.close()
                analysis.forget_unused()
                gc.collect()  # Now it has the least to look at.
            batch = self._open[analysis] = Batch(analysis.db, name, has_all_cores=self._is_alone)
            self._room[analysis] = _FILES_A_BATCH * is_new
        self._room[analysis] -= is_new
        try:
            checked = batch.root(path, lambda: analysis.checked(path, with_fixes))
        except Exception as error:
            return Checked([internal_error(path, explain(error))]), None
        found = (replace(old, fix=old.fix and analysis.tried_fix(path, old)) for old in checked.diagnostics)
        return checked._replace(diagnostics=tuple(found)), batch.name

    def finish(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


@cache
def _analysis(project: _Project) -> Analysis:
    return Analysis(*project)


def _serve_parent() -> None:
    from omp_lsp.workers.child import serve_parent

    collect_seldom()
    checker = _Checker(is_alone=False)
    serve_parent(
        lambda request, _: checker.check(_analysis(request[0]), *request[1:]) if request else checker.finish()
    )


if __name__ == "__main__":
    _serve_parent()
