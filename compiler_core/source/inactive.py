"""The lines that the preprocessor skips, and how to turn them on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.project.limits import LimitExceeded
from compiler_core.query import Database, query
from compiler_core.source.branches import Switch, Switches
from compiler_core.source.layout import Fragment
from compiler_core.source.macros import NAME, PreprocessorError
from compiler_core.source.preprocessor import Directive, Preprocessor
from compiler_core.source.reader import SourceFile, source_file
from compiler_core.source.scan_result import ScanResult

_CONDITIONAL = regex(r"\s*#\s*(?:(?:el)?if(?:n?def)?|else|endif)\b", re.IGNORECASE)
_COMMENT = regex(r"/\*.*?(?:\*/|$)")


def conditionals(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The first line of each, the line after it, and its text."""
    for first, line in enumerate(lines):
        if "#" in line and _CONDITIONAL.match(line):
            last = first
            while lines[last].rstrip().endswith("\\") and last + 1 < len(lines):
                last += 1
            text = "".join(line.rstrip().removesuffix("\\") for line in lines[first : last + 1])
            yield first, last + 1, _COMMENT.sub(" ", text).strip()


def _replayed(source: SourceFile) -> Iterator[tuple[int, int, Preprocessor]]:
    """Each conditional's first line, the line after it, and the state there.

    Reading does not record that, so the conditions are run again with the macros that it found.
    """
    preprocessor = Preprocessor(source.path, source.context.settings, ScanResult())
    definitions, done = source.scanned.definitions, 0
    for first, after, text in () if source.refusal else conditionals(source.lines):
        preprocessor.restore(definitions.items[definitions.between(done, first)], preprocessor.branches)
        done = first
        with suppress(PreprocessorError):
            preprocessor.run(Directive(text, Fragment(0, first, 0), len(text)), lambda: None)
        yield first, after, preprocessor


@query
def inactive_lines(db: Database, path: Path) -> tuple[range, ...]:
    source, found, start = source_file(db, path), [], None
    for first, after, preprocessor in _replayed(source):
        if start is None and not preprocessor.active:
            start = after
        elif start is not None and preprocessor.active:
            found.append(range(start, first))
            start = None
    return (*found, *(() if start is None else (range(start, len(source.lines)),)))


def switches_for(source: SourceFile, pattern: re.Pattern[str]) -> Switches:
    """How to turn on any of the skipped lines that the pattern is found in."""
    found: list[Switch] = []
    starts = [*(first for first, _, _ in conditionals(source.lines)), len(source.lines)]
    with suppress(LimitExceeded):
        for (_, after, preprocessor), stop in zip(_replayed(source), starts[1:], strict=False):
            if not preprocessor.active and any(map(pattern.search, source.lines[after:stop])):
                found += preprocessor.switches(preprocessor.branches)
    return tuple(dict.fromkeys(found))


def switches_for_macros(source: SourceFile) -> list[Switch]:
    """How to turn on the skipped definitions of macros that statements name, and that are undefined."""
    words = set(NAME.findall(" ".join(statement.text for statement in source.statements)))
    preprocessor = Preprocessor(source.path, source.context.settings, ScanResult())
    preprocessor.restore(source.scanned.definitions.items, ())
    found: list[Switch] = []
    with suppress(LimitExceeded):
        for text, branches in source.scanned.dormant.items:
            if (name := NAME.match(text)) and name[0] in words and name[0] not in preprocessor.macros:
                found += preprocessor.switches(branches)
    return found
