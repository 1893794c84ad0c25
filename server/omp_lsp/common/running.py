"""What the command line and the editor share in running a program."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from compiler_core.analysis import Analysis
from compiler_core.codegen.fast_maths import with_fast_maths
from compiler_core.codegen.products import ProgramCode
from compiler_core.patterns import regex
from compiler_core.records import immutable
from compiler_core.results import Diagnostic, Note
from compiler_core.runtime.mpi.launcher import own_rank
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job
from compiler_core.sema.scope import causes
from compiler_core.spec.codes import LANGUAGE_ERRORS
from omp_lsp.common.faults import diagnose
from omp_lsp.common.text import count

CPU = "the cpu device", "cpu"
_CAUSES_SHOWN, _ITEMS_SHOWN = 8, 3
_UNDEFINED = regex(r"the source of (`.+`) was not found|(`.+`) is not defined")


@immutable
class RunOptions:
    """The `[run]` table of the settings."""

    device: str = "auto"
    ranks: int | None = None
    """It counts only for a program that calls MPI."""
    link: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()
    fast_math: bool = False
    check: bool = False
    """No setting. The job then needs the cpu device and a recording."""


def configured_options(analysis: Analysis, main: Path) -> RunOptions:
    return RunOptions(**analysis.settings_in_force(main).run)


def make_job(analysis: Analysis, paths: Sequence[Path], arch: str, options: RunOptions) -> Job:
    program = analysis.program(
        paths, arch, [name.lower() for name in options.without], options.link, options.check
    )
    if options.fast_math:
        program = replace(program, device=with_fast_maths(program.device))
    # Under the user's own mpiexec, this process is one of the ranks.
    ranks = options.ranks if program.mpi and own_rank() is None else None
    return Job(program, (paths[0].stem, *options.arguments), ranks=ranks)


def warnings_note(analysis: Analysis, program: ProgramCode) -> Iterator[str]:
    """A line on what `check` finds in the program's files, if it finds anything."""
    found = {diagnostic for path in program.files for diagnostic in diagnose(analysis, path)}
    if total := sum(diagnostic.severity != "hint" for diagnostic in found):
        yield f"omp-lsp: note: `omp-lsp check` has {count(total, 'warning')} for this program"


def stops_a_run(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity == "error" and diagnostic.code in LANGUAGE_ERRORS


def gap_notes(program: ProgramCode, shown: Callable[[Path], str]) -> Iterator[str]:
    """Lines that list the calls that do not match and, by cause, what the run skips and where it stops."""
    for note in program.warnings[:_CAUSES_SHOWN]:
        yield f"{shown(note.span.path)}:{note.span.line + 1}: warning: {note.message}"
    if more := len(program.warnings[_CAUSES_SHOWN:]):
        yield f"omp-lsp: warning: and {count(more, 'more argument')} that a procedure does not expect"
    for notes, fate in ((program.left_out, "leaves out"), (program.stops, "stops if it reaches one of")):
        by_cause: dict[str, dict[tuple[Path, int], None]] = {}
        for note in notes:
            by_cause.setdefault(_cause(note, notes), {})[note.span.path, note.span.line + 1] = None
        if total := len({place for places in by_cause.values() for place in places}):
            which = "this statement" if total == 1 else f"these {total} statements"
            yield f"omp-lsp: note: the run {fate.removesuffix(' one of') if total == 1 else fate} {which}:"
        for cause, places in islice(by_cause.items(), _CAUSES_SHOWN):
            yield f"  {cause}: {_abridged([f'{shown(path)}:{line}' for path, line in places])}"
        if len(by_cause) > _CAUSES_SHOWN:
            yield f"  and {count(len(by_cause) - _CAUSES_SHOWN, 'more cause')}"


def _cause(note: Note, among: Sequence[Note]) -> str:
    if not _UNDEFINED.fullmatch(note.message):
        return ", and ".join(causes(note.message)) or note.message
    names = dict.fromkeys(
        found[1] or found[2] for other in among if (found := _UNDEFINED.fullmatch(other.message))
    )
    return f"nothing defines {_abridged(list(names))}"


def _abridged(items: Sequence[str]) -> str:
    more = len(items) - _ITEMS_SHOWN
    return ", ".join(items[:_ITEMS_SHOWN]) + f" and {more} more" * (more > 0)


def find_gpu() -> tuple[str, str]:
    """Raises `Failure` if programs cannot run on one."""
    if os.name != "posix":
        raise Failure("none is used on Windows")
    from compiler_core.runtime.devices import cuda  # It needs the C library of POSIX.

    return cuda.find_gpu()


def _has_driver() -> bool:
    """NVIDIA's bindings take a tenth of a second to say that there is none."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def choose_device(wanted: str) -> tuple[str, str]:
    """What to call it, and its architecture. Raises `Failure` if `cuda` is wanted and cannot be had."""
    try:
        return CPU if wanted == "cpu" or (wanted == "auto" and not _has_driver()) else find_gpu()
    except Failure:
        if wanted == "cuda":
            raise
        return CPU
