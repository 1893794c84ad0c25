"""Applies edits to a file's text, and changes nothing else in it."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from itertools import accumulate

from compiler_core.results import Edit, Fix


def edit_text(lines: list[str], edit: Edit) -> str:
    """With the line ends that the file has there. `lines` have their ends."""
    ends = (
        re.search(r"\r\n|\r|\n", line) for line in (*lines[edit.span.line : edit.span.line + 1], *lines[:1])
    )
    return edit.text.replace("\n", next((end[0] for end in ends if end), "\n"))


def spliced(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap."""
    lines = io.StringIO(text, newline="").readlines()
    starts = list(accumulate(map(len, lines), initial=0))
    parts: list[str] = []
    copied = 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        parts += text[copied : starts[edit.span.line] + edit.span.column], edit_text(lines, edit)
        copied = starts[edit.span.end_line] + edit.span.end_column
    return "".join(parts) + text[copied:]


def apart(fixes: Iterable[Fix]) -> list[Fix]:
    """A fix is left out if it touches a line that an earlier one does."""
    taken: set[int] = set()
    kept = []
    for fix in fixes:
        touched = {line for edit in fix.edits for line in range(edit.span.line, edit.span.end_line + 1)}
        if taken.isdisjoint(touched):
            taken |= touched
            kept.append(fix)
    return kept


def fixed_text(text: str, fixes: Iterable[Fix]) -> tuple[str, int]:
    """With those of the fixes that are `apart`, and how many they are."""
    applied = apart(fixes)
    return spliced(text, (edit for fix in applied for edit in fix.edits)), len(applied)
