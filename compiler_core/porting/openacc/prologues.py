"""Finds the place in a specification part at which a new declaration or `use` may stand, in every build."""

from __future__ import annotations

import re
from bisect import bisect_left

from compiler_core.patterns import regex
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.units import specification
from compiler_core.porting.openacc.drafts import Build
from compiler_core.results import Edit, Span
from compiler_core.source.inactive import conditionals
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.parser import parse
from compiler_core.xref.positions import last_line_of, line_of

_OPENING = (decl.Use, decl.Import, decl.Implicit, decl.ImplicitNone)
_CODE = decl.Contains | stmt.ExecutableStmt | stmt.Opener
_OPENING_TEXT = regex(r"\s*(?:!\$\s+)?(?:use|import|implicit)\b", re.IGNORECASE)


def after_header(build: Build, unit: UnitId) -> int:
    has_header = specification(build.db, unit).header
    return last_line_of(build.db, unit, 0) + 1 if has_header else line_of(build.db, unit, 0)


def after_prologue(build: Build, start: int) -> int:
    """The first line from `start` on that follows all `use` and `implicit` statements and their `#if`s."""
    source, line = build.source, start
    starts = source.scanned.statements.lines
    at = bisect_left(starts, start)
    while at < len(starts) and isinstance(parse(source.statements[at]), _OPENING):
        line, at = source.span(at).end_line + 1, at + 1
    skipped = range(line, starts[at] if at < len(starts) else line)
    line = max((number + 1 for number in skipped if _OPENING_TEXT.match(source.lines[number])), default=line)
    code = (index for index in range(at, len(starts)) if isinstance(parse(source.statements[index]), _CODE))
    limit = next((starts[index] for index in code), len(source.lines))
    # An `#if` that goes on into the code is taken to hold all the uses of the declaration too.
    depth, least, found = 0, 0, line
    for first, after, text in conditionals(source.lines[start:limit]):
        word = text[1:].lstrip().lower()
        depth += word.startswith("if") - word.startswith("endif")
        if start + first < line:
            least = depth
        elif 0 <= depth < least:
            least, found = depth, start + after
    return found


def inserted(build: Build, line: int, rows: list[str]) -> Edit:
    return Edit(Span(build.path, line, 0, line, 0), "".join(f"{row}\n" for row in rows))


def statements_above(build: Build, line: int, *statements: str) -> Edit:
    """They are indented like the next statement, or like the one before if that is deeper."""
    starts, writer = build.source.scanned.statements.lines, build.writer
    at = bisect_left(starts, line)
    indent = max(map(writer.indent, starts[max(at - 1, 0) : at + 1]), key=len)
    return inserted(build, line, [writer.statement(text, line, indent) for text in statements])


def use_of(build: Build, line: int, name: str, module: str = "omp_lib") -> list[Edit]:
    """What makes a routine of the module known at the line."""
    scope = build.typer_at(line).scope
    if scope.lookup(name):
        return []
    return [statements_above(build, after_header(build, scope.owner.unit), f"use {module}, only: {name}")]
