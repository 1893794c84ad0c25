"""What the command line and the editor share in running a program."""

import os
from pathlib import Path

from compiler_core.results import Diagnostic, Note, Refusal
from compiler_core.runtime.outcomes import Failure
from compiler_core.spec.codes import LANGUAGE_ERRORS
from omp_lsp.common.faults import whole_line

CPU = "the cpu device", "cpu"


def stops_a_run(diagnostic: Diagnostic) -> bool:
    return diagnostic.severity == "error" and diagnostic.code in LANGUAGE_ERRORS


def require_posix(program: Path) -> None:
    if os.name != "posix":
        raise Refusal(Note(whole_line(program, 0), "programs cannot be run on Windows itself; use WSL"))


def find_gpu() -> tuple[str, str]:
    """Raises `Failure` if programs cannot run on one."""
    if os.name != "posix":
        raise Failure("none is used on Windows")
    from compiler_core.runtime.devices import cuda  # It needs the C library of POSIX.

    return cuda.find_gpu()


def choose_device(wanted: str) -> tuple[str, str]:
    """What to call it, and its architecture. Raises `Failure` if `cuda` is wanted and cannot be had."""
    try:
        return CPU if wanted == "cpu" else find_gpu()
    except Failure:
        if wanted == "cuda":
            raise
        return CPU
