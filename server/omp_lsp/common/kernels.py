"""Finding and describing a kernel, for the editor and the command line alike."""

from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import Analysis
from compiler_core.results import Kernel, Mode, Note, Refusal
from omp_lsp.common.faults import refusing_on_fault, whole_line

MODES: dict[Mode, str] = {"spmd": "SPMD kernel", "generic": "Generic-mode kernel"}


class Build(NamedTuple):
    """What the editor keeps of one, for as long as the kernel stays the same."""

    figures: str
    """For a lens, such as `40 registers, no spills, 75% occupancy (sm_80)`."""
    registers: int | None
    summary: str
    """All that it uses, and what limits its occupancy."""
    remarks: tuple[str, ...]
    """The variables behind its memory, and anything left unresolved."""


def kernel_at(analysis: Analysis, path: Path, line: int) -> Kernel:
    kernel = analysis.kernel_at(path, line)
    if kernel is None:
        raise Refusal(Note(whole_line(path, line), "this line is not in a target region"))
    return kernel


def host_values(kernel: Kernel) -> list[str]:
    """Each once, and without plain numbers, which tell a reader nothing."""
    return [text for text in dict.fromkeys(kernel.host_eval) if not text.isdecimal()]


def chosen_kernels(analysis: Analysis, path: Path, line: int | None) -> tuple[Kernel, ...]:
    """The kernel at a line or, with no line, all in the file."""
    with refusing_on_fault(whole_line(path, line or 0)):
        return analysis.kernels(path) if line is None else (kernel_at(analysis, path, line),)
