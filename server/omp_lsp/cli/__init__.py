"""The `omp-lsp` command."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import NoReturn

from compiler_core.project import store
from compiler_core.results import Refusal
from omp_lsp.cli.arguments import parse
from omp_lsp.cli.status import FAILED, ON_INTERRUPT, WRONG_CALL, WrongCall
from omp_lsp.cli.terminal import Progress, Terminal
from omp_lsp.common.faults import explain_file_error
from omp_lsp.common.interpreter import DeepThread, collect_seldom

_INTERRUPTED = 128 + signal.SIGINT
_PIPE_CLOSED = 141  # What a shell reports for SIGPIPE.


def main() -> NoReturn:
    collect_seldom()
    _undo_inherited_state()
    try:
        status = _result(DeepThread(lambda: run(sys.argv[1:])))
        sys.stdout.flush()
    except KeyboardInterrupt:
        Progress.abandon()
        status = _INTERRUPTED
    except BrokenPipeError:
        status = _PIPE_CLOSED
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # An orderly exit would free every cached result, and wait for threads that read.


def _undo_inherited_state() -> None:
    """Some job runners ignore SIGCHLD, which loses each child's status, or close standard error."""
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115, PTH123


def _result(command: DeepThread[int]) -> int:
    try:
        return command.result()
    except KeyboardInterrupt:
        if not ON_INTERRUPT:
            raise
        ON_INTERRUPT.pop()()
        return command.result()


def run(argv: Sequence[str]) -> int:
    try:
        command, arguments = parse(argv)
        with store.turned_off() if arguments.no_cache else nullcontext():
            return command(arguments)
    except BrokenPipeError:
        raise
    except Refusal as refusal:
        Terminal(stderr=True).notes(refusal.notes, "error")
        return FAILED
    except WrongCall as error:
        Terminal(stderr=True).complain(str(error))
    except OSError as error:
        Terminal(stderr=True).complain(explain_file_error(error))
    return WRONG_CALL
