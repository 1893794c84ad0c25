"""`omp-lsp kernels`"""

from argparse import Namespace

from compiler_core.results import Kernel, Note, Refusal
from omp_lsp.cli.sources import readable_sources, report_blind_spots, report_errors
from omp_lsp.cli.status import FAILED, SUCCEEDED, WRONG_CALL
from omp_lsp.cli.terminal import COLOURS, Part, Terminal, json_text, shown_path, write_result
from omp_lsp.common.faults import unseen
from omp_lsp.common.kernels import MODES, chosen_kernels, host_values
from omp_lsp.common.text import count


def run(arguments: Namespace) -> int:
    sources, unread = readable_sources(arguments)
    failed = report_errors(sources)
    kernels: list[Kernel] = []
    spots = []
    for analysis, path in sources:
        spots.append(unseen(analysis, path))
        try:
            kernels += chosen_kernels(analysis, path, None)
        except Refusal as refusal:
            Terminal(stderr=True).notes(refusal.notes, "error")
            failed = True

    if arguments.format == "json":
        write_result(json_text([_as_json(kernel) for kernel in kernels]))
    else:
        terminal = Terminal()
        for kernel in kernels:
            _print(terminal, kernel)
    report_blind_spots(sources, arguments.paths, spots)
    if arguments.format == "text":
        Terminal(stderr=True).say(f"Found {count(len(kernels), 'kernel')} in {count(len(sources), 'file')}.")
    return WRONG_CALL if unread else FAILED if failed else SUCCEEDED


def _print(terminal: Terminal, kernel: Kernel) -> None:
    directive = kernel.region.directive
    place = f"{shown_path(directive.path)}:{directive.line + 1}: "
    terminal.say((place, "bold"), (MODES[kernel.mode], "bold green"), f" in {kernel.procedure}")
    rows: list[list[Part]] = [[("construct", "cyan"), kernel.region.construct]]
    if values := host_values(kernel):
        rows.append([("evaluated on the host", "cyan"), ", ".join(values)])
    if kernel.generic_because:
        rows.append([("not SPMD", "cyan"), _located(kernel.generic_because)])
    rows += [[("unsupported", COLOURS["warning"]), _located(note)] for note in kernel.unsupported]
    terminal.table(rows)
    terminal.say()
    if kernel.variables:
        heading = [(title, "cyan") for title in ("variable", "treatment", "reason")]
        terminal.table([heading, *(((v.name, "bold"), v.treatment, v.reason) for v in kernel.variables)])
        terminal.say()


def _located(note: Note) -> str:
    return f"{note.span.path.name}:{note.span.line + 1}: {note.message}"


def _as_json(kernel: Kernel) -> dict[str, object]:
    return {
        "name": kernel.name,
        "path": shown_path(kernel.region.directive.path),
        "line": kernel.region.directive.line + 1,
        "procedure": kernel.procedure,
        "mode": kernel.mode,
        "host_eval": kernel.host_eval,
        "variables": [
            {
                "name": variable.name,
                "treatment": variable.treatment,
                "implicit": variable.implicit,
                "reason": variable.reason,
            }
            for variable in kernel.variables
        ],
        "unsupported": [
            {"path": shown_path(note.span.path), "line": note.span.line + 1, "message": note.message}
            for note in kernel.unsupported
        ],
    }
