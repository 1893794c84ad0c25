"""`omp-lsp init`"""

from argparse import Namespace
from pathlib import Path

from compiler_core.analysis import find_root
from omp_lsp.cli.sources import absolute
from omp_lsp.cli.status import SUCCEEDED, WrongCall
from omp_lsp.cli.terminal import Progress, Terminal, shown_path
from omp_lsp.common.first_configuration import write_first_configuration


def run(arguments: Namespace) -> int:
    if arguments.folder and not arguments.folder.is_dir():
        raise WrongCall(f"{arguments.folder} is not a folder")
    root = absolute(arguments.folder) if arguments.folder else find_root(Path.cwd())
    terminal = Terminal(stderr=True)
    with Progress(terminal, "Trying macros"):
        written = write_first_configuration(root, list(map(absolute, arguments.include)), arguments.defines)
    for remark in written.remarks:
        terminal.complain(remark, "warning")
    terminal.say(f"Wrote {shown_path(written.path)}. {written.outcome}")
    return SUCCEEDED
