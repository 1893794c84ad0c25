"""Reading a file into statements. After an edit, only the lines that it can affect are read again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from compiler_core.project import limits
from compiler_core.project.files import file_text, split_lines
from compiler_core.project.includes import include_file
from compiler_core.project.limits import LimitExceeded
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.results import Diagnostic, Span
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import is_fixed_form
from compiler_core.source.record import Included, IncludeKey, Record
from compiler_core.source.scanner import Context, Scanner

__all__ = ["SourceFile", "source_file"]

_BINARY_SAMPLE = 8000
_COMPARED_AT_ONCE = 256

_FindInclude = Callable[[IncludeKey], Included | None]


@query
def source_file(db: Database, path: Path) -> SourceFile:
    """A file that does not exist reads as empty."""
    text, settings = file_text(db, path) or "", file_settings(db, path)
    context = Context(path, settings, is_fixed_form(path, text, settings))
    if len(text) > limits.FILE_CHARACTERS:
        return _refused(context, [], 0, f"it is longer than {limits.FILE_CHARACTERS:,} characters")
    if "\0" in text[:_BINARY_SAMPLE]:
        return _refused(context, [], 0, "it is binary or UTF-16, not UTF-8 text", "syntax-error")
    lines = split_lines(text)
    if len(lines) > limits.FILE_LINES:
        return _refused(context, [], 0, f"it is longer than {limits.FILE_LINES:,} lines")
    if len(text) > limits.LINE_CHARACTERS < len(longest := max(lines, key=len)):
        reason = f"this line is longer than {limits.LINE_CHARACTERS:,} characters"
        return _refused(context, lines, lines.index(longest), reason)

    def find_include(key: IncludeKey) -> Included | None:
        found = include_file(db, (*key, path))
        return Included(found, file_text(db, found) or "") if found else None

    old = source_file.previous(db, path)
    # Looking the includes up again also records them as dependencies of the lines that are not read again.
    if (
        old
        and not old.refusal
        and old.context == context
        and all(find_include(key) == included for key, included in old.record.includes.items())
        and (edited := _read_edit(old, lines, find_include))
    ):
        return edited
    return _read_afresh(context, lines, find_include)


def _read_afresh(context: Context, lines: list[str], find_include: _FindInclude) -> SourceFile:
    record = Record()
    scanner = Scanner(context, record, find_include)
    try:
        scanner.scan(lines, 0, len(lines), lambda _: False)
    except LimitExceeded as error:
        return _refused(context, lines, scanner.preprocessor.line, str(error))
    return SourceFile(context, lines, record)


def _read_edit(old: SourceFile, lines: list[str], find_include: _FindInclude) -> SourceFile | None:
    """None if a limit is met: effort adds up over edits, so only a fresh reading can tell."""
    prefix = _common_length(old.lines, lines)
    if prefix == len(lines) == len(old.lines):
        return old
    suffix = _common_length(old.lines[prefix:][::-1], lines[prefix:][::-1])
    shift = len(lines) - len(old.lines)
    before = old.record

    # A line can continue the statement before it, so reading starts above the first changed line.
    start = max(prefix - 1, 0)
    while (branches := before.checkpoints[start]) is None:
        start -= 1
    first_stop = len(lines) - suffix
    if shift and before.line_uses.lines:
        first_stop = max(first_stop, max(before.line_uses.lines) + shift + 1)

    middle = Record(effort=replace(before.effort))
    scanner = Scanner(old.context, middle, find_include)
    scanner.preprocessor.restore(before.definitions.items[before.definitions.between(0, start)], branches)
    macros_differ = False

    def is_in_step(number: int) -> bool:
        nonlocal macros_differ
        if macros_differ or before.checkpoints[number - shift] != scanner.preprocessor.branches:
            return False
        replaced = before.definitions.items[before.definitions.between(start, number - shift)]
        macros_differ = replaced != middle.definitions.items
        return not macros_differ

    try:
        stop = scanner.scan(lines, start, first_stop, is_in_step)
    except LimitExceeded:
        return None
    return SourceFile(old.context, lines, before.spliced(start, stop - shift, middle, shift))


def _common_length(old: list[str], new: list[str]) -> int:
    limit = min(len(old), len(new))
    length = 0
    for step in (_COMPARED_AT_ONCE, 1):
        while length + step <= limit and old[length : length + step] == new[length : length + step]:
            length += step
    return length


def _refused(
    context: Context, lines: list[str], line: int, reason: str, code: str = "limit-exceeded"
) -> SourceFile:
    span = Span(context.path, line, 0, line, len(lines[line]) if lines else 0)
    return SourceFile(
        context, lines, Record(), Diagnostic(span, "error", code, f"this file is not read: {reason}")
    )
