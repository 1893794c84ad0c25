"""A file's text as lines, and the difference between two versions of it."""

from __future__ import annotations

from compiler_core.project.files import unchanged_ends
from compiler_core.records import NamedTuple


class Text(NamedTuple):
    content: str
    """Every line ends in LF."""
    lines: list[str]


class Edit(NamedTuple):
    text: Text
    start: int
    end: int
    """The new text's lines `start` to `end` differ from the old one's."""
    shift: int
    """How far the lines below them moved down."""


def edit_to(old: Text, content: str) -> Edit:
    """Splits only the lines that changed, as splitting them all would be most of a keystroke's cost."""
    before = old.content
    head, tail = unchanged_ends(before, content)
    start = before.count("\n", 0, head)
    old_end = start + before.count("\n", head, len(before) - tail) + 1
    line_end = content.find("\n", len(content) - tail)
    changed = content[content.rfind("\n", 0, head) + 1 : None if line_end < 0 else line_end].split("\n")
    lines = old.lines.copy()
    lines[start:old_end] = changed
    return Edit(Text(content, lines), start, start + len(changed), len(lines) - len(old.lines))
