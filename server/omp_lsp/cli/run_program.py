"""`omp-lsp run`"""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace

from compiler_core.analysis import find_root
from compiler_core.driver.toolchain import INSTALL_MPI, find_mpich
from compiler_core.runtime.mpi.launcher import own_rank
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Process
from compiler_core.sema.scope import causes, module_not_found
from omp_lsp.cli.sources import Source, diagnostics, find_sources
from omp_lsp.cli.status import FAILED, WrongCall
from omp_lsp.cli.terminal import Terminal, shown_path
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.running import (
    RunOptions,
    choose_device,
    configured_options,
    gap_notes,
    make_job,
    require_posix,
    stops_a_run,
    warnings_note,
)
from omp_lsp.common.text import count


def run(arguments: Namespace) -> int:
    terminal, first = Terminal(stderr=True), arguments.files[0]
    if folder := next((file for file in arguments.files if file.is_dir()), None):
        raise WrongCall(f"{folder} is a folder; run takes files")
    first.open("rb").close()
    require_posix(first.absolute())
    if arguments.ranks and own_rank() is not None:
        raise WrongCall("mpiexec has already started the ranks; leave out --ranks")
    if arguments.ranks and not find_mpich():
        raise WrongCall(f"--ranks needs an MPI library; {INSTALL_MPI}")
    arguments.root = arguments.root or find_root(first.absolute())  # A program has one root.
    sources = find_sources(arguments.files, arguments)

    terminal.quiet = bool(own_rank())  # Under the user's own mpiexec, every rank would say the same.
    with terminal.progress(counted=False) as bar:
        task = bar.add_task("", total=None)
        job = _prepare(sources, arguments, terminal, lambda step: bar.update(task, description=step))
        if job is None:
            return FAILED
        bar.update(task, description="Generating code")
        with Process(job) as process:
            outcome = process.wait(on_start=bar.stop)
    if outcome.crash:
        Terminal(stderr=True).complain(outcome.crash)
    return outcome.status


def _options(configured: RunOptions, arguments: Namespace) -> RunOptions:
    return replace(
        configured,
        device=arguments.device or configured.device,
        link=(*arguments.link, *configured.link),
        without=(*configured.without, *arguments.without),
        arguments=tuple(arguments.arguments) or configured.arguments,
        fast_math=arguments.fast_math or configured.fast_math,
    )


def _prepare(
    sources: list[Source], arguments: Namespace, terminal: Terminal, step: Callable[[str], object]
) -> Job | None:
    """None if it has said why there can be no run."""
    analysis, paths = sources[0].analysis, [source.path for source in sources]
    analysis.prefer(paths)
    step("Checking")
    found = diagnostics(sources)
    errors = [diagnostic for diagnostic in found if diagnostic.severity == "error"]
    for error in errors:
        terminal.diagnostic(error if stops_a_run(error) else replace(error, severity="warning"))
    if any(map(stops_a_run, errors)):
        return None
    options = _options(configured_options(analysis, paths[0]), arguments)
    try:
        device, arch = choose_device(options.device)
    except Failure as failure:
        terminal.complain(f"cannot run on a GPU: {failure}. `--device cpu` needs none")
        return None
    step("Compiling")
    with refusing_on_fault(whole_line(paths[0], 0)):
        job = make_job(analysis, paths, arch, options)

    program = job.program
    step(f"Checking {count(len(program.files), 'file')}")
    for line in (*warnings_note(analysis, program), *gap_notes(program, shown_path)):
        terminal.say(line)
    blamed = {cause for note in (*program.left_out, *program.stops) for cause in causes(note.message)}
    for module in arguments.without:
        if module_not_found(module) not in blamed:
            terminal.complain(f"--without {module} has no effect: no statement lacks that module", "warning")
    if options.device == "auto":
        terminal.say(f"omp-lsp: running on {device}")
    return replace(job, trace=arguments.trace, ranks=arguments.ranks or job.ranks)
