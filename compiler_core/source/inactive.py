"""The lines that the preprocessor skips."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compiler_core.query import Database, query
from compiler_core.source.layout import Fragment
from compiler_core.source.macros import PreprocessorError
from compiler_core.source.preprocessor import Directive, Preprocessor
from compiler_core.source.reader import source_file
from compiler_core.source.scan_result import ScanResult

_CONDITIONAL = re.compile(r"\s*#\s*(?:(?:el)?if(?:n?def)?|else|endif)\b", re.IGNORECASE)
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)")


def conditionals(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """The first line of each, the line after it, and its text."""
    for first, line in enumerate(lines):
        if "#" in line and _CONDITIONAL.match(line):
            last = first
            while lines[last].rstrip().endswith("\\") and last + 1 < len(lines):
                last += 1
            text = "".join(line.rstrip().removesuffix("\\") for line in lines[first : last + 1])
            yield first, last + 1, _COMMENT.sub(" ", text).strip()


@query
def inactive_lines(db: Database, path: Path) -> tuple[range, ...]:
    """Reading does not record them, so the conditions are run again with the macros that it found."""
    source = source_file(db, path)
    preprocessor = Preprocessor(path, source.context.settings, ScanResult())
    definitions, found = source.scanned.definitions, []
    done, start = 0, None
    for first, after, text in () if source.refusal else conditionals(source.lines):
        preprocessor.restore(definitions.items[definitions.between(done, first)], preprocessor.branches)
        done = first
        with suppress(PreprocessorError):
            preprocessor.run(Directive(text, Fragment(0, first, 0), len(text)), lambda: None)
        if start is None and not preprocessor.active:
            start = after
        elif start is not None and preprocessor.active:
            found.append(range(start, first))
            start = None
    return (*found, *(() if start is None else (range(start, len(source.lines)),)))
