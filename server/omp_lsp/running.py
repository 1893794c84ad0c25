"""What the command line and the editor share in running a program."""

from compiler_core.runtime.cuda_device import find_gpu
from compiler_core.runtime.fortran import Failure

CPU = "the cpu device", "cpu"


def choose_device(wanted: str) -> tuple[str, str]:
    """What to call it, and its architecture. Raises `Failure` if `cuda` is wanted and cannot be had."""
    try:
        return CPU if wanted == "cpu" else find_gpu()
    except Failure:
        if wanted == "cuda":
            raise
        return CPU
