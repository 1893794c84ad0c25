"""Barriers that confine a failure of our own to one file or one kernel."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from compiler_core.project.limits import CHAIN_TOO_LONG
from compiler_core.results import Diagnostic, Note, Refusal, Span

if TYPE_CHECKING:
    from compiler_core.analysis import Analysis  # The worker has no use for the front end.
    from compiler_core.survey.blind_spots import BlindSpots


def whole_line(path: Path, line: int) -> Span:
    return Span(path, line, 0, line + 1, 0)


def require_posix(program: Path) -> None:
    if os.name != "posix":
        raise Refusal(Note(whole_line(program, 0), "programs cannot be run on Windows itself; use WSL"))


def diagnose(
    analysis: "Analysis", path: Path, with_fixes: bool = False, with_callers: bool = True
) -> tuple[Diagnostic, ...]:
    try:
        return analysis.diagnostics(path, with_fixes, with_callers)
    except Exception as error:
        return (internal_error(path, explain(error)),)


def unseen(analysis: "Analysis", path: Path) -> "BlindSpots":
    """Nothing after a failure of ours, which `diagnose` meets too, and reports."""
    from compiler_core.survey.blind_spots import BlindSpots

    try:
        return analysis.blind_spots(path)
    except Exception as error:
        explain(error)
        return BlindSpots()


def internal_error(path: Path, message: str) -> Diagnostic:
    return Diagnostic(whole_line(path, 0), "error", "internal-error", message)


@contextmanager
def refusing_on_fault(place: Span) -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError):
        raise
    except Exception as error:
        raise Refusal(Note(place, explain(error))) from error


def explain(error: Exception) -> str:
    """One line for the user. The server also logs the traceback."""
    import logging  # These two are slow to import, and most commands never get here.
    import traceback

    logging.getLogger(__name__).info("internal error", exc_info=error)
    if isinstance(error, RecursionError):
        return CHAIN_TOO_LONG
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"internal error in omp-lsp: {error!r} at {Path(frame.filename).name}:{frame.lineno}"


def explain_file_error(error: OSError) -> str:
    return ": ".join(
        str(part) for part in (error.filename2 or error.filename, error.strerror or error) if part
    )
