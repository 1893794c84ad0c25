"""Tries edits before anyone relies on them: applies them in memory, checks the result, and takes them back.

A trial costs what typing the edits would. Findings before and after are matched by code, message and line,
where a line moves down with those that the edits insert above it.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from compiler_core.checks.report import all_diagnostics
from compiler_core.patterns import regex
from compiler_core.project.files import file_text
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.results import Diagnostic, Edit, Fix, Span
from compiler_core.rewrite.other_builds import may_differ
from compiler_core.rewrite.splicing import apart, spliced

_MOST_TRIALS = 8
_PROVED_IN_THE_PROCEDURE = ("data-race", "missing-reduction", "syntax-error", "ignored-directive")
"""Their fixes hold whatever the procedures that are called do."""
_QUOTED_NAME = regex(r"`(\w+)[%`]")
_LISTED_NAME = regex(r"[(:,]\s*([a-z]\w*)\s*(?=[(),%])", re.IGNORECASE)


class Verdict(NamedTuple):
    kept: frozenset[Diagnostic]
    """The findings that outlast the edits, as they were before, without their fixes."""
    added: tuple[Diagnostic, ...]
    """With their places in the edited text."""

    @property
    def new_errors(self) -> list[Diagnostic]:
        return [found for found in self.added if found.severity == "error"]


class _Moves:
    """Where the edits move the lines of a file."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        ordered = sorted(edits, key=lambda edit: edit.span)
        self._ends = [(edit.span.end_line, edit.span.end_column) for edit in ordered]
        growths = (edit.text.count("\n") - (edit.span.end_line - edit.span.line) for edit in ordered)
        self._shifts = list(accumulate(growths, initial=0))

    def line(self, span: Span) -> int:
        return span.line + self._shifts[bisect_right(self._ends, (span.line, span.column))]


@contextmanager
def applied(db: Database, edits: dict[Path, list[Edit]]) -> Iterator[None]:
    originals = {path: file_text(db, path) for path in edits}
    try:
        for path, text in originals.items():
            file_text.set(db, path, spliced(text or "", edits[path]))
        yield
    finally:
        for path, text in originals.items():
            file_text.set(db, path, text)


def verdict(db: Database, edits: Iterable[Edit], others: Iterable[Path] = ()) -> Verdict:
    """What edits that do not overlap would do to the findings in their files, and in `others`."""
    by_file: dict[Path, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(edit.span.path, []).append(edit)
    paths = dict.fromkeys((*by_file, *others))
    before = [found for path in paths for found in all_diagnostics(db, path)]
    with applied(db, by_file):
        after = [found for path in paths for found in all_diagnostics(db, path)]
    moves = {path: _Moves(own) for path, own in by_file.items()}

    def identity(found: Diagnostic, has_moved: bool) -> object:
        span = found.span
        line = span.line if has_moved or span.path not in moves else moves[span.path].line(span)
        return found.code, found.message, span.path, line

    now = Counter(identity(found, has_moved=True) for found in after)
    earlier = Counter(identity(found, has_moved=False) for found in before)
    return Verdict(
        frozenset(replace(found, fix=None) for found in before if now[identity(found, False)]),
        tuple(found for found in after if now[key := identity(found, True)] > earlier[key]),
    )


def _is_candidate(db: Database, found: Diagnostic, fix: Fix) -> bool:
    names = _QUOTED_NAME.findall(found.message)
    names += (name for edit in fix.edits for name in _LISTED_NAME.findall(edit.text))
    rests_on_calls = found.code not in _PROVED_IN_THE_PROCEDURE
    return fix.is_safe and not may_differ(db, fix.edits, {name.lower() for name in names}, rests_on_calls)


def tried(db: Database, path: Path, found: Diagnostic) -> Fix | None:
    """The fix of a finding in the file: safe only if a trial agrees, and None if it breaks the syntax."""
    if found.fix is None:
        return None
    result = verdict(db, found.fix.edits, [path])
    if any(error.code == "syntax-error" for error in result.new_errors):
        return None
    mends = replace(found, fix=None) not in result.kept and not result.new_errors
    return replace(found.fix, is_safe=mends and _is_candidate(db, found, found.fix))


def safe_fixes(db: Database, path: Path) -> list[Fix]:
    """Fixes within the file that passed a trial together. Once they are applied there may be more.

    One trial for each would be quadratic. Those that fail are dropped, and the rest are tried again.
    """
    candidates: dict[Fix, Diagnostic] = {}
    for found in all_diagnostics(db, path, with_fixes=True):
        fix = found.fix
        if fix and all(edit.span.path == path for edit in fix.edits) and _is_candidate(db, found, fix):
            candidates.setdefault(fix, replace(found, fix=None))
    for _ in range(_MOST_TRIALS):
        if not (fixes := apart(candidates)):
            break
        result = verdict(db, (edit for fix in fixes for edit in fix.edits))
        failed = {fix for fix in fixes if candidates[fix] in result.kept}
        failed.update(_nearest(fixes, result.new_errors))
        if not failed:
            return fixes
        for fix in failed:
            del candidates[fix]
    return []


def _nearest(fixes: Sequence[Fix], errors: Iterable[Diagnostic]) -> Iterator[Fix]:
    """The likeliest cause of each new error. A wrong guess costs a fix, since the rest are tried again."""
    moves = _Moves(edit for fix in fixes for edit in fix.edits)
    places = sorted((moves.line(edit.span), at) for at, fix in enumerate(fixes) for edit in fix.edits)
    for error in errors:
        below = bisect_left(places, (error.span.line,))
        around = places[max(below - 1, 0) : below + 1]
        yield fixes[min((abs(line - error.span.line), at) for line, at in around)[1]]
