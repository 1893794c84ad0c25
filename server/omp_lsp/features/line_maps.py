"""The source line, from 0, behind each line of the PFT and of MLIR."""

import re
from pathlib import Path

from compiler_core.ir.names import quote

Lines = list[int | None]

_LOCATION = re.compile(r' loc\(("(?:[^"\\]|\\.)*"):(\d+):\d+\)$')


def pft_lines(text: str) -> Lines:
    """A construct's title has that of its first statement."""
    found: Lines = []
    line = None
    for row in reversed(text.removesuffix("\n").split("\n")):
        if number := re.match(r" {0,4}(\d+)  ", row):
            line = int(number[1]) - 1
        found.append(line)
    return found[::-1]


def without_locations(mlir: str, path: Path) -> tuple[str, Lines]:
    """An operation's location ends its last line, and holds for its lines before that too."""
    rows, found, own = [], [], quote(str(path))
    open_ops: list[tuple[int, int | None]] = []
    for row in reversed(mlir.removesuffix("\n").split("\n")):
        place = _LOCATION.search(row)
        row = row[: place.start()] if place else row
        indent, line = len(row) - len(row.lstrip()), None
        if place:
            line = int(place[2]) - 1 if place[1] == own else None
        is_at_edge = bool(open_ops) and open_ops[-1][0] == indent
        if not is_at_edge and row.lstrip().startswith("}"):
            open_ops.append((indent, line))
        elif not place and open_ops:
            line = open_ops[-1][1]
        if is_at_edge and not row.lstrip().startswith(("}", "^")):
            open_ops.pop()
        rows.append(row + "\n")
        found.append(line)
    return "".join(reversed(rows)), found[::-1]
