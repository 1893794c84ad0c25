"""Reads a file into statements. After an edit, only the lines that the edit can affect are read again.

A checkpoint is a line at which no statement, comment or preprocessor directive is half read, so that scanning
can start there. After an edit, scanning starts at a checkpoint above the change. It stops at the first one
below the change at which the open `#if` branches and the macros are as they were. The new results then
replace those of the old lines. So typing in a statement reads a few lines, and changing a `#define` reads the
rest of the file. A change of settings or of an included file reads all of it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from compiler_core.project import limits
from compiler_core.project.files import file_text, with_line_feeds
from compiler_core.project.includes import include_file
from compiler_core.project.limits import LimitExceeded
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query
from compiler_core.results import Diagnostic, Span
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import is_fixed_form
from compiler_core.source.model import Statement
from compiler_core.source.scan_result import Included, IncludeKey, ScanResult
from compiler_core.source.scanner import Context, Scanner
from compiler_core.source.text import Edit, Text, edit_to

__all__ = ["SourceFile", "include_found", "read_afresh", "read_with", "source_file", "statements_cut_short"]

_BINARY_SAMPLE = 8000
_NO_TEXT = Text("", [""])

_FindInclude = Callable[[IncludeKey], Included | None]


@query
def source_file(db: Database, path: Path) -> SourceFile:
    """A file that does not exist reads as empty."""
    content, settings = with_line_feeds(file_text(db, path) or ""), file_settings(db, path)
    context = Context(path, settings, is_fixed_form(path, content, settings))
    if len(content) > limits.FILE_CHARACTERS:
        return _refused(context, _NO_TEXT, 0, f"it is longer than {limits.FILE_CHARACTERS:,} characters")
    if "\0" in content[:_BINARY_SAMPLE]:
        return _refused(context, _NO_TEXT, 0, "it is binary or UTF-16, not UTF-8 text", "syntax-error")
    old = source_file.previous(db, path)
    if old and (old.refusal or old.scanned.unclosed or old.context != context):
        old = None
    edit = edit_to(old.text if old else _NO_TEXT, content)
    text = edit.text
    if len(text.lines) > limits.FILE_LINES:
        return _refused(context, _NO_TEXT, 0, f"it is longer than {limits.FILE_LINES:,} lines")
    longest = max(text.lines[edit.start : edit.end], key=len)
    if len(longest) > limits.LINE_CHARACTERS:
        reason = f"this line is longer than {limits.LINE_CHARACTERS:,} characters"
        return _refused(context, text, text.lines.index(longest), reason)

    find_include = partial(include_found, db, path)

    # Looking the includes up again also records them as dependencies of the lines that are not read again.
    if (
        old
        and all(find_include(key) == included for key, included in old.scanned.includes.items())
        and (edited := _read_edit(old, edit, find_include))
    ):
        return edited
    return read_afresh(context, text, find_include)


def read_with(db: Database, source: SourceFile, defines: tuple[str, ...]) -> SourceFile:
    """The file as it would be with more macros. Nothing is remembered."""
    if source.refusal or not defines:
        return source
    context = replace(source.context, settings=source.context.settings.overlaid({"defines": defines}))
    return read_afresh(context, source.text, partial(include_found, db, source.path))


def include_found(db: Database, path: Path, key: IncludeKey) -> Included | None:
    found = include_file(db, (*key, path))
    return Included(found, file_text(db, found) or "") if found else None


@query
def statements_cut_short(db: Database, path: Path) -> frozenset[Statement]:
    """They end in lines that the preprocessor skips, so the build must have macros that we do not know."""
    return frozenset(source_file(db, path).scanned.cut_short.items)


def read_afresh(context: Context, text: Text, find_include: _FindInclude) -> SourceFile:
    scanned = ScanResult()
    scanner = Scanner(context, scanned, find_include)
    try:
        scanner.scan(text.lines, 0, len(text.lines), lambda _: False)
        if not scanner.preprocessor.active:
            # A missing `#endif` must not hide the rest of the file.
            scanned = ScanResult()
            scanner = Scanner(context, scanned, find_include, forced=scanner.preprocessor.unclosed())
            scanner.scan(text.lines, 0, len(text.lines), lambda _: False)
    except LimitExceeded as error:
        return _refused(context, text, scanner.preprocessor.line, str(error))
    return SourceFile(context, text, scanned)


def _read_edit(old: SourceFile, edit: Edit, find_include: _FindInclude) -> SourceFile | None:
    """None if an `#if` is left open, or a limit is met: work adds up over edits."""
    if edit.text.content == old.text.content:
        return old
    before, shift = old.scanned, edit.shift

    # A line can continue the statement before it, so reading starts above the first changed line.
    start = max(edit.start - 1, 0)
    while start and before.checkpoints[start] is None:
        start -= 1
    branches = before.checkpoints[start] or ()
    first_stop = edit.end
    if shift and before.line_uses.lines:
        first_stop = max(first_stop, max(before.line_uses.lines) + shift + 1)

    middle = ScanResult(work=replace(before.work))
    scanner = Scanner(old.context, middle, find_include)
    scanner.preprocessor.restore(before.definitions.items[before.definitions.between(0, start)], branches)
    for dormant in before.dormant.items[before.dormant.between(0, start)]:
        scanner.preprocessor.note_dormant(dormant)
    macros_differ = False

    def is_in_step(number: int) -> bool:
        nonlocal macros_differ
        if macros_differ or before.checkpoints[number - shift] != scanner.preprocessor.branches:
            return False
        replaced = before.definitions.items[before.definitions.between(start, number - shift)]
        skipped = before.dormant.items[before.dormant.between(start, number - shift)]
        macros_differ = replaced != middle.definitions.items or skipped != middle.dormant.items
        return not macros_differ

    try:
        stop = scanner.scan(edit.text.lines, start, first_stop, is_in_step)
    except LimitExceeded:
        return None
    scanned = before.spliced(start, stop - shift, middle, shift)
    return None if scanned.unclosed else SourceFile(old.context, edit.text, scanned)


def _refused(
    context: Context, text: Text, line: int, reason: str, code: str = "limit-exceeded"
) -> SourceFile:
    span = Span(context.path, line, 0, line, len(text.lines[line]))
    refusal = Diagnostic(span, "error", code, f"this file is not read: {reason}")
    return SourceFile(context, text, ScanResult(), refusal)
