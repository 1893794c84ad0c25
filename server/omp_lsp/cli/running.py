"""The work of `omp-lsp run`.

The child gets its job before the source is checked, and compiles meanwhile. It starts the program only once
it is told to.
"""

import platform
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain

from compiler_core.analysis import find_root
from compiler_core.cache.batches import Batch, Catalogue
from compiler_core.codegen.products import ProgramCode
from compiler_core.driver.toolchain import INSTALL_MPI, find_mpich
from compiler_core.results import Diagnostic, Refusal
from compiler_core.runtime.mpi.launcher import own_rank
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Process
from compiler_core.runtime.recording import Recording, RunRecord
from compiler_core.sema.scope import causes, module_not_found
from omp_lsp.cli import recorded
from omp_lsp.cli.sources import Source, diagnostics, find_sources
from omp_lsp.cli.status import FAILED, ON_INTERRUPT, WrongCall
from omp_lsp.cli.terminal import Progress, Terminal, shown_path
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.interpreter import DeepThread
from omp_lsp.common.running import (
    RunOptions,
    choose_device,
    configured_options,
    gap_notes,
    make_job,
    stops_a_run,
    warnings_note,
)

_MOST_LINES_CHECKED = 500
"""Following a program's data takes longer than compiling it."""
_NOT_CHECKED = (
    f"omp-lsp: note: a program of more than {_MOST_LINES_CHECKED} lines is checked first only for errors of "
    "the language; `omp-lsp check` finds the rest"
)


def run_in(process: Process, arguments: Namespace) -> int:
    terminal, first = Terminal(stderr=True), arguments.files[0]
    if arguments.ranks and own_rank() is not None:
        raise WrongCall("mpiexec has already started the ranks; leave out --ranks")
    if arguments.ranks and not find_mpich():
        raise WrongCall(f"--ranks needs an MPI library; {INSTALL_MPI}")
    recorded.validate(arguments)
    arguments.root = arguments.root or find_root(first.absolute())  # A program has one root.
    sources = find_sources(arguments.files, arguments)

    terminal.quiet = bool(own_rank())  # Under the user's own mpiexec, every rank would say the same.
    with Progress(terminal) as bar, ExitStack() as stack:
        analysis, paths = sources[0].analysis, [source.path for source in sources]
        analysis.prefer(paths)
        # LLVM IR depends on the processor's family, and a cluster's nodes may share one home folder.
        catalogue = Catalogue(analysis.db, f"run of {paths} on {platform.machine()}")
        batch = Batch(analysis.db, catalogue.new_batch(paths[0]))
        recording = stack.enter_context(Recording()) if arguments.check or arguments.transfers else None
        preparation = _Preparation(sources, arguments, terminal, batch, bar)
        job = batch.repeating(analysis.root, partial(preparation.give, process, recording))
        if job is None:
            if preparation.has_compiled:
                batch.close()
            return FAILED
        bar.describe("Generating code")
        # A recording names statements by their numbers, which hold only while the batch is open.
        saving = None if recording else DeepThread(batch.close)
        if recording:  # A long run may be interrupted once it has shown enough.
            ON_INTERRUPT.append(process.interrupt)
        outcome = process.wait(on_start=bar.stop)
        record = recording.read() if recording else RunRecord()
    has_mistakes = recorded.report(analysis, job, record, outcome, arguments)
    saving.result() if saving else batch.close()
    options = _options(configured_options(analysis, paths[0]), arguments)
    without = [name.lower() for name in options.without]
    if place := analysis.crash_place(job.program, outcome.crash_rows, paths, without, options.link):
        Terminal(stderr=True).notes([place], "note")
    return outcome.status or FAILED * has_mistakes


def _options(configured: RunOptions, arguments: Namespace) -> RunOptions:
    return replace(
        configured,
        device="cpu" if arguments.check else arguments.device or configured.device,
        check=arguments.check,
        link=(*arguments.link, *configured.link),
        without=(*configured.without, *arguments.without),
        arguments=tuple(arguments.arguments) or configured.arguments,
        fast_math=arguments.fast_math or configured.fast_math,
    )


def _show_errors(found: Iterable[Diagnostic], terminal: Terminal, arguments: Namespace) -> bool:
    """Says whether any of them stops the run."""
    errors = dict.fromkeys(diagnostic for diagnostic in found if diagnostic.severity == "error")
    for error in errors:
        terminal.diagnostic(error if stops_a_run(error) else replace(error, severity="warning"))
    if stopping := [*filter(stops_a_run, errors)]:
        recorded.write_findings(stopping, arguments)
    return bool(stopping)


class _Preparation:
    def __init__(
        self, sources: list[Source], arguments: Namespace, terminal: Terminal, batch: Batch, bar: Progress
    ) -> None:
        self._sources, self._arguments, self._terminal = sources, arguments, terminal
        self._analysis, self._paths = sources[0].analysis, [source.path for source in sources]
        self._batch, self._bar, self.has_compiled = batch, bar, False

    def give(self, process: Process, recording: Recording | None) -> Job | None:
        """None if it has said why there can be no run."""
        analysis, arguments, paths = self._analysis, self._arguments, self._paths
        self._bar.describe("Compiling")
        with refusing_on_fault(whole_line(paths[0], 0)):
            is_sound = all(map(analysis.parses, paths)) and not analysis.configuration_diagnostics()
        if not is_sound and self._has_language_errors():
            return None
        options = _options(configured_options(analysis, paths[0]), arguments)
        try:
            device, arch = choose_device(options.device)
            with refusing_on_fault(whole_line(paths[0], 0)):
                job = make_job(analysis, paths, arch, options)
        except (Failure, Refusal, OSError) as error:
            if self._has_language_errors():  # They are the likely cause, and say more.
                return None
            if not isinstance(error, Failure):
                raise
            self._terminal.complain(f"cannot run on a GPU: {error}. `--device cpu` needs none")
            return None
        job = replace(
            job,
            trace=arguments.trace,
            trace_totals=arguments.trace_totals,
            ranks=arguments.ranks or job.ranks,
            recording=recording.folder if recording else None,
        )
        process.give(job)
        self.has_compiled = True
        self._bar.describe("Checking")
        if self._has_language_errors() or self._has_other_errors(job.program):
            return None
        self._say_gaps(job.program)
        if options.device == "auto":
            self._terminal.say(f"omp-lsp: running on {device}")
        return job

    def _has_language_errors(self) -> bool:
        analysis = self._analysis
        with refusing_on_fault(whole_line(self._paths[0], 0)):
            found = [self._batch.root(path, partial(analysis.language_errors, path)) for path in self._paths]
        errors = [*chain(analysis.configuration_diagnostics(), *found)]
        return any(map(stops_a_run, errors)) and _show_errors(errors, self._terminal, self._arguments)

    def _has_other_errors(self, program: ProgramCode) -> bool:
        if sum((self._analysis.text(path) or "").count("\n") for path in program.files) > _MOST_LINES_CHECKED:
            self._terminal.say(_NOT_CHECKED)
            return False
        found = filter(stops_a_run if self._arguments.check else None, diagnostics(self._sources))
        if _show_errors(found, self._terminal, self._arguments):
            return True
        for line in warnings_note(self._analysis, program):
            self._terminal.say(line)
        return False

    def _say_gaps(self, program: ProgramCode) -> None:
        for line in gap_notes(program, shown_path):
            self._terminal.say(line)
        blamed = {cause for note in (*program.left_out, *program.stops) for cause in causes(note.message)}
        for module in self._arguments.without:
            if module_not_found(module) not in blamed:
                said = f"--without {module} has no effect: no statement lacks that module"
                self._terminal.complain(said, "warning")
