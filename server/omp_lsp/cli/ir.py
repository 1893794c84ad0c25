"""`omp-lsp ir`"""

from argparse import Namespace

from omp_lsp.cli.sources import find_sources, report_errors
from omp_lsp.cli.status import FAILED, SUCCEEDED, WrongCall
from omp_lsp.cli.terminal import Terminal, write_result
from omp_lsp.common.faults import refusing_on_fault, whole_line
from omp_lsp.common.kernels import chosen_kernels
from omp_lsp.common.previews import HOST_STAGES, NO_HOST_STAGE, preview
from omp_lsp.workers.worker import Worker


def run(arguments: Namespace) -> int:
    if arguments.side == "host" and arguments.stage not in HOST_STAGES:
        raise WrongCall(NO_HOST_STAGE)
    if arguments.locations and arguments.stage != "mlir":
        raise WrongCall("--locations is only for the stage mlir")
    if arguments.file.is_dir():
        raise WrongCall(f"{arguments.file} is a folder; ir takes one file")
    sources = find_sources([arguments.file], arguments)
    failed = report_errors(sources)

    [(analysis, path)] = sources
    place = whole_line(path, arguments.line or 0)
    with refusing_on_fault(place), Worker() as worker:
        arch = arguments.arch or analysis.arch(path)
        shown = preview(
            analysis, path, arguments.line, arguments.side, arguments.stage, arch, arguments.locations
        )
        text = shown if isinstance(shown, str) else worker.compile(shown, place).asm
        if arguments.stage == "mlir":
            for kernel in chosen_kernels(analysis, path, arguments.line):
                Terminal(stderr=True).notes(kernel.unsupported, "warning")
    write_result(text.rstrip("\n") + "\n")
    return FAILED if failed else SUCCEEDED
