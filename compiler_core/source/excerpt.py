"""Reads only those statements of a file that hold some words, which is many times quicker than reading all.

The usual scanner does the reading, of those statements' lines and of every line that can bear on them: the
preprocessor's, the includes and the ends of C comments. Included files are cut down in the same way.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.files import file_text, with_line_feeds
from compiler_core.project.limits import FILE_CHARACTERS
from compiler_core.project.settings import file_settings
from compiler_core.project.words import is_split
from compiler_core.query import Database, memo
from compiler_core.records import NamedTuple
from compiler_core.results import Span
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import is_fixed_form
from compiler_core.source.reader import include_found, read_afresh
from compiler_core.source.scan_result import Included, IncludeKey
from compiler_core.source.scanner import PLAIN_FIXED_COMMENT, STARTS_FIXED_STATEMENT, Context
from compiler_core.source.text import Text

_NO_CODE = regex(r"\s*(?:$|#|!(?!\$))")
_NO_STATEMENT_YET = regex(r"(?:^|;|[c*!]\$)[\s\d]*$")
_IN_WORD = regex(r"[\w#]")


class Excerpt(NamedTuple):
    source: SourceFile
    numbers: tuple[int, ...]
    """That of each of its lines in the whole file."""

    def span(self, index: int, start: int, end: int) -> Span:
        found = self.source.span(index, start, end)
        return replace(found, line=self.numbers[found.line], end_line=self.numbers[found.end_line])


def excerpt(db: Database, path: Path, name: str, keywords: tuple[str, ...]) -> Excerpt | None:
    """It has at least the statements that hold the name or start with a keyword. None if it is refused."""
    content, settings = with_line_feeds(file_text(db, path) or ""), file_settings(db, path)
    if len(content) > FILE_CHARACTERS or "\0" in content:
        return None
    fixed = is_fixed_form(path, content, settings)

    def included(key: IncludeKey) -> Included | None:
        found = include_found(db, path, key)
        return found and Included(found.path, _header((found.text, name, keywords, fixed)))

    numbers, lines = _kept(content, name, keywords, fixed)
    source = read_afresh(Context(path, settings, fixed), Text("\n".join(lines), lines), included)
    return None if source.refusal else Excerpt(source, numbers)


@memo
def _header(key: tuple[str, str, tuple[str, ...], bool]) -> str:
    return "\n".join(_kept(with_line_feeds(key[0]), *key[1:])[1])


def _kept(
    content: str, name: str, keywords: tuple[str, ...], fixed: bool
) -> tuple[tuple[int, ...], list[str]]:
    lines, lowered = content.split("\n"), content.lower()
    if is_split(lowered.encode("utf-8", "replace"), name.encode()):
        return tuple(range(len(lines))), lines
    kept = {len(lines) - 1} if not lines[-1] else set(_statement(lines, len(lines) - 1, fixed))
    for number, before in _found(lowered, "#"):
        if not before.strip():
            kept.update(_directive(lines, number))
    starts = (
        number
        for word in ("include", *keywords)
        for number, before in _found(lowered, word)
        if _may_start_statement(before, lines[number][len(before) + len(word) :])
    )
    for number in (*starts, *(number for word in (name, "/*", "*/") for number, _ in _found(lowered, word))):
        is_comment = (PLAIN_FIXED_COMMENT if fixed else _NO_CODE).match(lines[number])
        kept.update((number,) if is_comment else _statement(lines, number, fixed))
    numbers = tuple(sorted(kept))
    return numbers, [lines[number] for number in numbers]


def _may_start_statement(before: str, after: str) -> bool:
    """A whole word may follow a macro that gives nothing. Fixed form needs no blank after a first word."""
    return bool(
        _NO_STATEMENT_YET.search(before) or not (_IN_WORD.match(before[-1:]) or _IN_WORD.match(after))
    )


def _found(text: str, word: str) -> Iterator[tuple[int, str]]:
    """The number of each line that has the word, with what stands before it there."""
    number, line_start, at = 0, 0, text.find(word)
    while at >= 0:
        number += text.count("\n", line_start, at)
        line_start = text.rfind("\n", 0, at) + 1
        yield number, text[line_start:at]
        at = text.find(word, at + 1)


def _directive(lines: list[str], first: int) -> range:
    last = first
    while last + 1 < len(lines) and lines[last].rstrip().endswith("\\"):
        last += 1
    return range(first, last + 1)


def _statement(lines: list[str], number: int, fixed: bool) -> range:
    """The lines of the statement at a line, and perhaps more."""
    above, below = range(number - 1, -1, -1), range(number + 1, len(lines))
    if fixed:
        first = next((at for at in range(number, -1, -1) if STARTS_FIXED_STATEMENT.match(lines[at])), 0)
        return range(first, next((at for at in below if STARTS_FIXED_STATEMENT.match(lines[at])), len(lines)))

    def ends(at: int) -> bool:
        return "&" not in lines[at] and "\\" not in lines[at] and not _NO_CODE.match(lines[at])

    return range(
        next(filter(ends, above), -1) + 1, next(filter(ends, range(number, len(lines))), len(lines) - 1) + 1
    )
