"""Checks many files on all cores. Run as a module, it is one of the child processes."""

import os
from argparse import Namespace
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from queue import SimpleQueue

from compiler_core.analysis import Analysis
from omp_lsp.cli.sources import Checked, Source, absolute
from omp_lsp.common.faults import diagnose, internal_error, unseen
from omp_lsp.common.interpreter import freeze_survivors, tune_collector
from omp_lsp.workers.child import Child, ChildFailure, serve_parent

BYTES_A_CHILD = 100_000
"""Less than this is checked sooner than a child starts."""
_FILES_REMEMBERED = 50

_Project = tuple[Path, tuple[Path, ...], tuple[str, ...], str | None]
_files_checked = count(1)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_each(sources: Sequence[Source], arguments: Namespace) -> Generator[Checked, None, None]:
    """In the order of `sources`."""
    with_fixes = arguments.format == "sarif"
    children = min(
        cores(), len(sources), sum(source.path.stat().st_size for source in sources) // BYTES_A_CHILD
    )
    if children < 2:
        yield from (_check(*source, with_fixes) for source in sources)
        return
    flags = tuple(map(absolute, arguments.include)), tuple(arguments.defines)
    idle: SimpleQueue[Child] = SimpleQueue()

    def check(source: Source) -> Checked:
        child = idle.get()
        try:
            found = child.ask(
                ((source.analysis.root, *flags, source.analysis.configuration), source.path, with_fixes)
            )
        finally:
            idle.put(child)
        return (
            Checked([internal_error(source.path, found.message)])
            if isinstance(found, ChildFailure)
            else found
        )

    with ExitStack() as stack:
        for _ in range(children):
            idle.put(stack.enter_context(Child(__name__, "the analysis")))
        threads = ThreadPoolExecutor(children)
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield from threads.map(check, sources)


def _check(analysis: Analysis, path: Path, with_fixes: bool) -> Checked:
    if next(_files_checked) % _FILES_REMEMBERED == 0:
        analysis.forget_unused()
    freeze_survivors()
    found = diagnose(analysis, path, with_fixes)
    if any(diagnostic.code == "internal-error" for diagnostic in found):
        return Checked([replace(diagnostic, fix=None) for diagnostic in found])
    if with_fixes:
        found = tuple(replace(old, fix=old.fix and analysis.tried_fix(path, old)) for old in found)
    return Checked(found, unseen(analysis, path), analysis.coverage(path))


@cache
def _analysis(project: _Project) -> Analysis:
    return Analysis(*project)


if __name__ == "__main__":
    tune_collector()
    serve_parent(lambda request, _: _check(_analysis(request[0]), *request[1:]))
