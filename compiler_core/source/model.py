"""The logical statement, which is all that later stages see of a file's text."""

from __future__ import annotations

from typing import Literal

from compiler_core.records import NamedTuple

Kind = Literal["fortran", "omp"]


class Statement(NamedTuple):
    """One statement or directive, without a position, so that equal ones share their results.

    Continuation lines are joined, macros are expanded, and the label, comments and outer blanks are gone.
    Letter case and inner blanks are as written. For a directive, `text` is what follows the sentinel.
    """

    text: str
    label: int | None = None
    kind: Kind = "fortran"
    fixed: bool = False
