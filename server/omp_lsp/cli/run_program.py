"""`omp-lsp run`"""

from argparse import Namespace
from dataclasses import replace
from itertools import starmap

from compiler_core.analysis import find_root
from compiler_core.codegen.fast_maths import with_fast_maths
from compiler_core.runtime.outcomes import Failure
from compiler_core.runtime.process import Job, Process
from omp_lsp.cli.sources import diagnostics, find_sources
from omp_lsp.cli.status import FAILED, WrongCall
from omp_lsp.cli.terminal import Terminal, shown_path
from omp_lsp.common.faults import diagnose, refusing_on_fault, whole_line
from omp_lsp.common.running import choose_device, gap_notes, require_posix, stops_a_run


def run(arguments: Namespace) -> int:
    terminal, first = Terminal(stderr=True), arguments.files[0]
    if folder := next((file for file in arguments.files if file.is_dir()), None):
        raise WrongCall(f"{folder} is a folder; run takes files")
    first.open("rb").close()
    require_posix(first.absolute())
    arguments.root = arguments.root or find_root(first.absolute())  # A program has one root.
    sources = find_sources(arguments.files, arguments)
    analysis, paths = sources[0].analysis, [source.path for source in sources]
    analysis.prefer(paths)
    errors = [
        diagnostic
        for diagnostic in diagnostics(sources, starmap(diagnose, sources))
        if diagnostic.severity == "error"
    ]
    for error in errors:
        terminal.diagnostic(error if stops_a_run(error) else replace(error, severity="warning"))
    if any(map(stops_a_run, errors)):
        return FAILED
    try:
        name, arch = choose_device(arguments.device)
    except Failure as failure:
        terminal.complain(f"cannot run on a GPU: {failure}. `--device cpu` needs none")
        return FAILED
    with refusing_on_fault(whole_line(paths[0], 0)):
        program = analysis.program(paths, arch, arguments.without)
    for line in gap_notes(program, shown_path):
        terminal.say(line)
    if arguments.fast_math:
        program = replace(program, device=with_fast_maths(program.device))
    if arguments.device == "auto":
        terminal.say(f"omp-lsp: running on {name}")
    with Process(Job(program, (first.stem, *arguments.arguments), arguments.trace)) as process:
        outcome = process.wait()
    if outcome.crash:
        terminal.complain(outcome.crash)
    return outcome.status
