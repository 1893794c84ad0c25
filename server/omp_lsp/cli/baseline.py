"""Baselines: the findings that a project has accepted for now, so that `check` reports only new ones.

A finding is known by its file, its code and a fingerprint: a hash of its procedure's name, its line and the
text that it marks, without blanks or letter case. Line numbers and messages are left out, so it survives
edits elsewhere and new releases. Equal findings are counted, and one more of them is new.
"""

import hashlib
import json
import os
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from compiler_core.analysis import find_root
from compiler_core.patterns import regex
from compiler_core.project.files import read_text
from compiler_core.results import Diagnostic
from omp_lsp.cli.status import WrongCall
from omp_lsp.cli.terminal import json_text
from omp_lsp.common.files import write_atomically
from omp_lsp.common.text import line_at, printable, split_lines

FORMAT_VERSION = 1

NEVER_ACCEPTED = ("invalid-configuration", "internal-error", "limit-exceeded")
"""They mean that something was not checked."""
_HEADING = regex(
    r"(?![c*]\s|\s*+end\b)[^!'\"]{0,200}?\b(?:subroutine|function|program)\s++([\w$]+)", re.IGNORECASE
)


class Identity(NamedTuple):
    path: str
    code: str
    fingerprint: str


def _checkout_of(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.lexists(parent / ".git")), None)


def repository_of(folder: Path) -> Path:
    """The top of the checkout that holds a folder, or else its project's root."""
    return _checkout_of(folder) or find_root(folder)


def repository_path(path: Path) -> str:
    """The same from whichever folder of the checkout `check` is run. In full if the file lies outside it."""
    top = repository_of(Path.cwd())
    # The current folder is known without its links, but the file may have been named through one.
    spellings = chain(
        [path], (folder.resolve() / path.relative_to(folder) for folder in reversed(path.parents))
    )
    return next((way.relative_to(top) for way in spellings if way.is_relative_to(top)), path).as_posix()


def _recorded_path(path: Path) -> str:
    """A project that is checked from outside, or from above its checkout, may be moved as a whole."""
    shown = Path(repository_path(path))
    is_outside = shown.is_absolute() or (not _checkout_of(Path.cwd()) and _checkout_of(path.parent))
    return printable((path.relative_to(repository_of(path.parent)) if is_outside else shown).as_posix())


@lru_cache(maxsize=8)
def _procedures(path: Path, changed_at: int) -> tuple[list[str], list[int], list[str]]:
    """The lines, then where each procedure seems to start, and its name."""
    lines = split_lines(read_text(path) or "")
    headings = {-1: ""} | {
        number: match[1] for number, line in enumerate(lines) if (match := _HEADING.match(line))
    }
    return lines, list(headings), list(headings.values())


def identity(diagnostic: Diagnostic) -> Identity:
    span = diagnostic.span
    lines, starts, names = _procedures(span.path, span.path.stat().st_mtime_ns if span.path.exists() else 0)
    line = line_at(lines, span.line)
    marked = line[span.column : span.end_column if span.end_line == span.line else None]
    text = "\0".join(
        (
            names[bisect_right(starts, span.line) - 1],
            line[: span.column],
            marked,
            line[span.column :].partition("!")[0],
        )
    )
    digest = hashlib.sha256("".join(text.lower().split()).encode("utf-8", "surrogateescape"))
    return Identity(_recorded_path(span.path), diagnostic.code, digest.hexdigest()[:16])


def read_baseline(path: Path) -> Counter[Identity]:
    text = path.read_bytes().decode("utf-8-sig", "surrogateescape")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        data = json.loads(text)
        if data["format_version"] > FORMAT_VERSION:
            raise WrongCall(f"{path} has format version {data['format_version']}, and needs a newer omp-lsp")
        known: Counter[Identity] = Counter()
        for entry in data["findings"]:
            known[Identity(entry["path"], entry["code"], entry["fingerprint"])] += entry["count"]
        return known
    raise WrongCall(f"{path} is not a baseline that `check --write-baseline` wrote, or it is damaged")


class Baseline:
    """It accepts what a file records or, when it is being written, everything."""

    def __init__(self, read: Path | None, written: Path | None) -> None:
        if written and written.exists():
            if not written.is_file():
                raise WrongCall(f"{written} is not a plain file, so a baseline cannot replace it")
            if written.stat().st_size:
                read_baseline(written)  # With a word left out, it would name a source file.
        self._recorded = read_baseline(read) if read else Counter[Identity]()
        self._written = written
        self._is_in_use = bool(read or written)
        self.accepted: Counter[Identity] = Counter()

    def accepts(self, diagnostic: Diagnostic) -> bool:
        if not self._is_in_use or diagnostic.code in NEVER_ACCEPTED:
            return False
        found = identity(diagnostic)
        if not self._written and self._recorded[found] <= self.accepted[found]:
            return False
        self.accepted[found] += 1
        return True

    def gone(self, checked: Iterable[Path]) -> int:
        """How many of the findings that are recorded for these files were not found."""
        left = self._recorded - self.accepted
        paths: Collection[str] = set(map(_recorded_path, checked)) if left else ()
        return sum(number for found, number in left.items() if found.path in paths)

    def write(self) -> None:
        if self._written:
            entries = [
                {**found._asdict(), "count": number} for found, number in sorted(self.accepted.items())
            ]
            text = json_text({"format_version": FORMAT_VERSION, "findings": entries})
            write_atomically(self._written.resolve(), text.encode())
