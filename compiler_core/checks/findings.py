"""What a rule gives. It holds no line numbers, so it outlives edits elsewhere in the file."""

from __future__ import annotations

from dataclasses import dataclass

from compiler_core.pft.location import Loc


@dataclass(frozen=True, slots=True)
class Finding:
    loc: Loc
    message: str
    related: tuple[tuple[Loc, str], ...] = ()
    code: str = ""
    """Needed only if it is not that of the rule."""
    once: str = ""
    """Of the findings in a file that have the same code and the same word here, only the first is shown."""
