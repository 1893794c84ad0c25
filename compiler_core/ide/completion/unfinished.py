"""The statement that is being typed, read from the lines themselves since it will not parse."""

from __future__ import annotations

import re

from compiler_core.pft.location import locate
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.program import Semantics, unit_scope
from compiler_core.sema.typer import Typer
from compiler_core.source.forms import Head, fixed_head, free_head
from compiler_core.source.literals import mask
from compiler_core.source.reader import source_file
from compiler_core.syntax.expressions import Component, Expr, Name
from compiler_core.xref.sites import sites, statements_at
from compiler_core.xref.uses import Position

_MOST_LINES = 300
_CURSOR = "x"


class Unfinished(NamedTuple):
    before: str
    """In lower case, with its strings hidden, up to the word at the cursor."""
    word: str
    is_directive: bool
    is_upper: bool
    typer: Typer


class Group(NamedTuple):
    """Parentheses that are still open."""

    before: str
    inside: str
    """Without what the groups within it hold."""


def _head(text: str, fixed: bool) -> Head | None:
    if text.lstrip().startswith("#"):
        return None
    return fixed_head(text) if fixed else free_head(text, "omp" if "$omp&" in text.lower() else None)


def _lines_before(lines: list[str], line: int, head: Head, fixed: bool) -> str:
    parts: list[str] = []
    continues = head.continues
    for text in reversed(lines[max(0, line - _MOST_LINES) : line]):
        if (above := _head(text, fixed)) is None:
            continue
        code = mask(text, 0, above.start)[0].rstrip()
        if above.kind != head.kind or not (continues if fixed else code.endswith("&")):
            break
        parts.append(code.strip().strip("&"))
        continues = above.continues
    return " ".join(reversed(parts))


def _typer(db: Database, at: Position) -> Typer | None:
    for loc in statements_at(db, at.path, at.line)[-1:]:
        known = sites(db, loc.unit)
        site = next((site for site in reversed(list(known.values())) if site.at <= loc.index), None)
        if site is None:
            return Typer(Semantics(db), unit_scope(db, loc.unit))
        is_current = locate(db, site.loc()).end_line >= at.line
        return Typer(Semantics(db), site.scope if is_current else site.inner)
    return None


def is_in_directive(db: Database, at: Position) -> bool:
    source = source_file(db, at.path)
    text = source.lines[at.line] if at.line < len(source.lines) else ""
    head = _head(text + _CURSOR, source.context.fixed)
    return head is not None and head.kind == "omp"


def unfinished(db: Database, at: Position) -> Unfinished | None:
    """None in a comment, a string or a line of the preprocessor's."""
    source = source_file(db, at.path)
    if at.line >= len(source.lines):
        return None
    typed = source.lines[at.line][: at.column]
    head = _head(typed + _CURSOR, source.context.fixed)
    if head is None or head.start > len(typed):
        return None
    code, literal = mask(typed + _CURSOR, 0, head.start)
    typer = _typer(db, at)
    if literal or head.start + len(code) <= len(typed) or typer is None:
        return None
    earlier = _lines_before(source.lines, at.line, head, source.context.fixed)
    text = f"{earlier} {code[:-1].lstrip().removeprefix('&')}".rpartition(";")[2].lstrip()
    before = _without_word(text)
    word, is_directive = text[len(before) :], head.kind == "omp"
    is_upper = "$OMP" in typed if is_directive and not word else word.isupper()
    return Unfinished(before.lower(), word, is_directive, is_upper, typer)


def _without_word(text: str) -> str:
    word = re.match(r"[\w$]*", text[::-1])
    return text[: len(text) - word.end()] if word else text


def open_groups(text: str) -> list[Group]:
    """The whole text, then each group from the outermost in."""
    levels: list[list[str]] = [[]]
    for character in text:
        if character in "([":
            levels.append([])
        elif character not in ")]":
            levels[-1].append(character)
        elif len(levels) > 1:
            levels.pop()
            levels[-1].append("()")
    texts = ["".join(level) for level in levels]
    return [Group(*pair) for pair in zip(["", *texts], texts, strict=False)]


def last_designator(text: str) -> Expr | None:
    """The `a()%b` that ends a group's text."""
    designator: Expr | None = None
    *holders, last = (part.replace("()", " ").strip() for part in text.split("%"))
    names: list[str] = []
    for part in (last, *reversed(holders)):
        rest = _without_word(part)
        names.insert(0, part[len(rest) :])
        if rest:
            break
    for name in names:
        designator = Component(designator, name, 0, 0) if designator else Name(name, 0, 0)
    return designator if all(names) else None
