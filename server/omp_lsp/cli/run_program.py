"""`omp-lsp run`. It starts the child first, so that the two processes import their modules side by side."""

from argparse import Namespace

from compiler_core.runtime.process import Process
from omp_lsp.cli.status import WrongCall
from omp_lsp.common.faults import require_posix


def run(arguments: Namespace) -> int:
    if folder := next((file for file in arguments.files if file.is_dir()), None):
        raise WrongCall(f"{folder} is a folder; run takes files")
    arguments.files[0].open("rb").close()
    require_posix(arguments.files[0].absolute())
    with Process(None) as process:
        from omp_lsp.cli.running import run_in

        return run_in(process, arguments)
