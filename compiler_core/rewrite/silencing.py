"""The two ways to be rid of a finding without mending it: a comment, and a line in `omp-lsp.toml`."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.query import Database
from compiler_core.results import Edit, Span
from compiler_core.source.reader import source_file

_TABLE = regex(r"""^[ \t]*\[[ \t]*["']?rules["']?[ \t]*\].*\n""", re.MULTILINE)
_INLINE_TABLE = regex(r"""^[ \t]*["']?rules["']?[ \t]*=[ \t]*\{""", re.MULTILINE)


def ignore_comment(db: Database, path: Path, line: int, code: str) -> Edit:
    """Above the statement. Only the nearest comment counts there, so one that exists gets another code."""
    source = source_file(db, path)
    first, _ = source.statement_lines(line)
    above = [span for span, _ in source.ignored_codes() if span.line == first - 1]
    if above and source.ignored(
        line, source.lines[first - 1][above[-1].column : above[-1].end_column].lower()
    ):
        end = above[-1].end_line, above[-1].end_column
        return Edit(Span(path, *end, *end), f", {code}")
    text = source.lines[first]
    # In fixed form, a `!` in column 6 would continue the statement before.
    indent = "" if source.context.fixed else text[: len(text) - len(text.lstrip(" \t"))]
    return Edit(Span(path, first, 0, first, 0), f"{indent}! omp-lsp: ignore[{code}]\n")


def with_rule_off(text: str, code: str) -> str | None:
    """The configuration with that one change, or None if it cannot be read or has no place for it."""
    with suppress(tomllib.TOMLDecodeError, TypeError, RecursionError):
        old = tomllib.loads(text)
        wanted = {**old, "rules": {**old.get("rules", {}), code: "off"}}
        for attempt in _attempts(text, code):
            with suppress(tomllib.TOMLDecodeError):
                if tomllib.loads(attempt) == wanted:
                    return attempt
    return None


def _attempts(text: str, code: str) -> Iterator[str]:
    """TOML has several ways to write a table, and the parser keeps no positions."""
    entry, ending = f'{code} = "off"', "\r\n" if "\r\n" in text else "\n"
    for value in re.finditer(rf"""{re.escape(code)}["']?[ \t]*=[ \t]*(["']\w*["'])""", text):
        yield f'{text[: value.start(1)]}"off"{text[value.end(1) :]}'
    text += ending * (text[-1:] not in ("", "\n"))
    for table in _TABLE.finditer(text):
        yield text[: table.end()] + entry + ending + text[table.end() :]
    for table in _INLINE_TABLE.finditer(text):
        yield from (f"{text[: table.end()]} {entry}{comma}{text[table.end() :]}" for comma in (",", " "))
    yield f"{text}{ending * bool(text)}[rules]{ending}{entry}{ending}"
    yield f"rules.{entry}{ending}{text}"
