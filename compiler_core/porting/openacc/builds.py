"""Reads a file as each of its builds does, and translates the preprocessor's tests for OpenACC.

An OpenACC compiler defines `_OPENACC`, so the first build does. Further macros turn on, one way at a time,
the directives that the preprocessor still skips.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.porting.openacc.drafts import Draft
from compiler_core.porting.openacc.routines import LIBRARY_NAME
from compiler_core.project.files import file_text
from compiler_core.project.settings import command_line
from compiler_core.query import Database
from compiler_core.results import Edit, Span
from compiler_core.rewrite.splicing import spliced
from compiler_core.source.branches import as_defines
from compiler_core.source.inactive import conditionals, switches_for
from compiler_core.source.reader import source_file

MACRO = regex(r"\b_OPENACC\b")
_DEFINED = "_OPENACC=202211"
_TEST = regex(
    r"(?:\bdefined\s*\(?\s*|^\s*#\s*(?:el)?ifn?def\s+|^\s*#\s*(?:el)?if\s+(?=_OPENACC\s*$))(_OPENACC)\b"
)
_HAS_OPENACC = regex(rf"^\s*[!c*]\$acc|{LIBRARY_NAME.pattern}", re.IGNORECASE)
_HAS_OPENMP = regex(r"\b_OPENMP\b|(?i:^\s*[!c*]\$omp\s+(?:declare\s+)?target|^[^!]*\bomp_[gs]et_\w*device)")
_MOST_BUILDS = 12


@contextmanager
def defined(db: Database, defines: tuple[str, ...]) -> Iterator[None]:
    given = command_line(db, None)
    own = given.get("defines", ())
    assert isinstance(own, tuple)
    command_line.set(db, None, {**given, "defines": (*defines, *own)} if defines else given)
    try:
        yield
    finally:
        command_line.set(db, None, given)


@contextmanager
def blanked(db: Database, path: Path, lines: Iterable[int]) -> Iterator[None]:
    text, rows = file_text(db, path), source_file(db, path).lines
    edits = [Edit(Span(path, line, 0, line, len(rows[line])), " ") for line in set(lines)]
    file_text.set(db, path, spliced(text or "", edits) if edits else text)
    try:
        yield
    finally:
        file_text.set(db, path, text)


def as_openacc(db: Database, paths: Iterable[Path]) -> AbstractContextManager[None]:
    """New macros have every file read again, so `_OPENACC` is defined once, and only if it is tested."""
    return defined(db, (_DEFINED,) * any(MACRO.search(file_text(db, path) or "") for path in paths))


def builds(db: Database, path: Path) -> list[tuple[str, ...]]:
    """The further macros of each."""
    switches = switches_for(source_file(db, path), _HAS_OPENACC)
    return [(), *filter(None, map(as_defines, switches))][:_MOST_BUILDS]


def tests_for_openacc(lines: list[str]) -> Iterator[tuple[list[int], range, bool]]:
    """Each `#if` that names `_OPENACC`: those lines, all its lines, and whether OpenMP has a branch in it."""
    open_: list[list[range]] = []
    for first, after, text in conditionals(lines):
        word = text[1:].lstrip().lower()
        if word.startswith("if"):
            open_.append([])
        if open_:
            open_[-1].append(range(first, after))
        if word.startswith("endif") and open_:
            heads = open_.pop()
            whole = range(heads[0].start, after)
            if naming := [line for head in heads for line in head if MACRO.search(lines[line])]:
                is_alternative = len(heads) > 2 and not any("_OPENMP" in lines[line] for line in naming)
                yield naming, whole, is_alternative and any(_HAS_OPENMP.search(lines[line]) for line in whole)


def translate_test(draft: Draft, line: int, first: int) -> None:
    """`first` is the line of the file's first test."""
    build, text = draft.build, draft.build.writer.lines[line]
    if "_OPENMP" in text:
        return
    tests = list(_TEST.finditer(text))
    if build.keep or len(tests) < len(MACRO.findall(text)):
        raise build.refusal(
            line, "an OpenMP build does not define `_OPENACC`; say which branch it should take"
        )
    draft.other_edits += (
        Edit(Span(build.path, line, test.start(1), line, test.end(1)), "_OPENMP") for test in tests
    )
    draft.remark(
        first, "tests of `_OPENACC` in this file now test `_OPENMP`; check that their branches suit that"
    )
