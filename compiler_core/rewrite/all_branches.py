"""A file's lines in every `#if` branch at once, with those of all the files that any branch includes.

Each line has a guard: the conditions that let it through. Nothing is evaluated, so `#if 0` is a guard like
any other. The `#ifndef` that keeps a header from being read twice is none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.project.files import file_text, split_lines
from compiler_core.project.includes import BUILT_IN_INCLUDES, include_file
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.source.inactive import conditionals
from compiler_core.source.reader import source_file

Guard = frozenset[tuple[str, ...]]
"""For each `#if` around a line, its conditions down to the branch that holds the line."""

DEFINITION = regex(r"\s*#\s*(?:define|undef)\s+([\w$]+)(.*)")
_INCLUDE = regex(
    r"""\s*(?:#\s*include(?:_next)?\b|(?:[!c*]\$\s+)?include(?=\s*["']))\s*(?:["'<]([^"'>]+))?""",
    re.IGNORECASE,
)
_READ_ONCE = regex(r"\s*#\s*ifndef\s+(\w+)\s+#\s*define\s+\1(?:[ \t]+1)?[ \t]*(?:\n|$)")


class Line(NamedTuple):
    number: int
    """In the file itself: for an included line, that of the outermost include line."""
    guard: Guard
    text: str | None
    """None for an included file that cannot be read. A `#` directive is whole, however many lines it has."""
    included_under: Guard | None
    """For an included line, the guard of the outermost include line."""


def _guarded(lines: list[str], is_header: bool) -> Iterator[tuple[int, Guard, str]]:
    """Without the conditionals themselves."""
    changes = {first: (after, "".join(text[1:].split())) for first, after, text in conditionals(lines)}
    around: list[tuple[str, ...]] = []
    guard: Guard = frozenset()
    number, opening = 0, next(iter(changes), 0)
    read_once = opening if is_header and _READ_ONCE.match("\n".join(lines[opening : opening + 2])) else None
    while number < len(lines):
        first, text = number, lines[number]
        number, condition = changes.get(first, (first + 1, ""))
        if not condition:
            while text.lstrip().startswith("#") and text.rstrip().endswith("\\") and number < len(lines):
                text, number = text.rstrip()[:-1] + lines[number], number + 1
            yield first, guard | ({("ifndef",)} if first - 1 == read_once else set()), text
            continue
        if condition.lower().startswith("if"):
            around.append(() if first == read_once else (condition,))
        elif around and condition.lower().startswith("endif"):
            around.pop()
        elif around:
            around[-1] += (condition,)
        guard = frozenset(filter(None, around))


@query
def all_lines(db: Database, path: Path) -> tuple[Line, ...]:
    found: list[Line] = []

    def add(line: Line, includer: Path, seen: set[tuple[Path, Guard]], depth: int) -> None:
        include = _INCLUDE.match(line.text or "")
        if not include:
            found.append(line)
        elif (include[1] or "").lower() not in BUILT_IN_INCLUDES:
            included = include_file(db, (include[1], includer, path)) if include[1] else None
            if not included or len(found) > limits.INCLUDED_LINES or depth > limits.INCLUDE_DEPTH:
                found.append(line._replace(text=None))
            elif (included, line.guard) not in seen:
                seen.add((included, line.guard))
                under = line.guard if line.included_under is None else line.included_under
                for _, guard, text in _guarded(split_lines(file_text(db, included) or ""), is_header=True):
                    add(Line(line.number, line.guard | guard, text, under), included, seen, depth + 1)

    for number, guard, text in _guarded(source_file(db, path).lines, is_header=False):
        add(Line(number, guard, text, None), path, set(), 0)
    return tuple(found)
