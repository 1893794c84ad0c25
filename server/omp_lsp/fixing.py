"""Applies fixes to a file's text, and changes nothing else in it."""

import re
from collections.abc import Iterable
from itertools import accumulate

from compiler_core.results import Edit, Fix
from omp_lsp.text import split_lines


def edit_text(lines: list[str], edit: Edit) -> str:
    """With the line ends that the file has there."""
    ends = (re.search(r"\r\n|\r|\n", line) for line in (*lines[edit.span.line :][:1], *lines[:1]))
    return edit.text.replace("\n", next((end[0] for end in ends if end), "\n"))


def fixed_text(text: str, fixes: Iterable[Fix]) -> tuple[str, int]:
    """Also how many were applied. A fix is left out if it touches a line that an earlier one does."""
    lines = split_lines(text)
    starts = list(accumulate(map(len, lines), initial=0))
    taken: set[int] = set()
    edits: list[Edit] = []
    count = 0
    for fix in fixes:
        touched = {line for each in fix.edits for line in range(each.span.line, each.span.end_line + 1)}
        if taken.isdisjoint(touched):
            taken |= touched
            edits += fix.edits
            count += 1
    parts: list[str] = []
    copied = 0
    for edit in sorted(edits, key=lambda each: each.span):
        parts += text[copied : starts[edit.span.line] + edit.span.column], edit_text(lines, edit)
        copied = starts[edit.span.end_line] + edit.span.end_column
    return "".join(parts) + text[copied:], count
