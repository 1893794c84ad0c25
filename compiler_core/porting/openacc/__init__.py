"""Translates OpenACC's directives and routines to OpenMP's. `translate` is the entry point.

Each construct gets a draft, which is made whole or not at all. The drafts of all the files are then tried
together. One that brings an error of the language is withdrawn. Other new findings are reported, and their
drafts stay: most are mistakes of the original, and a program with half of its directives would be worse.

    structure      pairs the directives with their ends
    drafts         a file under one set of macros, and a construct's new lines
    data, queues   data clauses as maps, and `async` and `wait` as dependences
    declarations   `routine` and `declare`; `prologues` finds room for declarations
    regions        the statements of a compute construct, and its variables
    loops          which of its loops are parallel; `sharing` gives their clauses
    rewriting      array assignments and `do concurrent`
    layout         which kernels it becomes; `launches` writes them
    twins          the OpenMP directives that it has already
    routines       calls of the library
    builds         the `#if` branches, and `_OPENACC`
    leftovers      `use openacc`, and what no build shows
    files          all of that for one file
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from compiler_core.checks.registry import DATA_RULES
from compiler_core.checks.trial import verdict
from compiler_core.patterns import regex
from compiler_core.porting.openacc.builds import as_openacc
from compiler_core.porting.openacc.drafts import Draft
from compiler_core.porting.openacc.files import FileTranslation, device_components
from compiler_core.porting.outcome import Port
from compiler_core.query import Database
from compiler_core.results import Diagnostic, Edit, Note, Span
from compiler_core.source.reader import source_file
from compiler_core.spec.codes import LANGUAGE_ERRORS

_MENTION = regex(r"[$@]acc|acc_|openacc", re.IGNORECASE)
_MOST_TRIALS = 5
_AS_IN_THE_ORIGINAL = DATA_RULES.keys() - {"lost-scalar-write", "uninitialized-device-read", *LANGUAGE_ERRORS}
"""Both models copy the same data at the same times, so the program still does what it did."""


def _mentions_openacc(db: Database, path: Path) -> bool:
    source = source_file(db, path)
    included = (file.text for file in source.scanned.includes.values() if file)
    return any(map(_MENTION.search, (source.text.content, *included)))


def _edits(files: Sequence[FileTranslation]) -> list[Edit]:
    """Declarations come first among the insertions at one point, and `use` first among those."""
    drafts = [draft for file in files for draft in file.drafts]
    needs = dict.fromkeys(edit for draft in drafts for edit in draft.needs)
    # Several builds may make the same edit, and one build may make it twice.
    own: Counter[Edit] = Counter()
    for _, group in groupby(drafts, key=lambda draft: id(draft.build)):
        own |= Counter(edit for draft in group for edit in draft.edits)
    declared = sorted(needs, key=lambda edit: not edit.text.lstrip().lower().startswith("use"))
    return [*declared, *own.elements(), *(edit for file in files for edit in file.module_uses()[0])]


def _origin(db: Database, edits: Sequence[Edit], found: Diagnostic) -> Span:
    """The line of the text before the port that a finding's line came from."""
    path, line = found.span.path, found.span.line
    for edit in sorted((edit for edit in edits if edit.span.path == path), key=lambda edit: edit.span):
        start, added = edit.span.line, edit.text.count("\n")
        if line < start + added + bool(edit.span.column):
            line = min(line, start)
            break
        line -= added - (edit.span.end_line - start)
    text = source_file(db, path).lines[line]
    return Span(path, line, len(text) - len(text.lstrip()), line, len(text))


def _causes(file: FileTranslation, span: Span) -> list[Draft]:
    """The drafts that put something on a line, or else the innermost around it."""

    def touches(edits: Iterable[Edit]) -> bool:
        return any((edit.span.path, edit.span.line) == (span.path, span.line) for edit in edits)

    touching = [draft for draft in file.drafts if touches((*draft.needs, *draft.edits))]
    around = (draft for draft in file.drafts if span.path == draft.build.path and span.line in draft.lines)
    return touching or sorted(around, key=lambda draft: len(draft.lines))[:1]


def _withdraw(files: Sequence[FileTranslation], span: Span, error: Diagnostic) -> bool:
    causes = [(file, draft) for file in files for draft in _causes(file, span)]
    for file, draft in causes:
        file.drafts.remove(draft)
        message = f"OpenMP does not allow the translation of this: {error.message}"
        file.undone.append(draft.build.note(draft.lines.start, message))
    return bool(causes)


def _tried(
    db: Database, files: Sequence[FileTranslation]
) -> tuple[list[Edit], list[tuple[Span, Diagnostic]]]:
    """The edits that are left, and the findings that they bring."""
    trials = 0
    while True:
        edits, trials = _edits(files), trials + 1
        added = verdict(db, edits).added if edits else ()
        found = [(_origin(db, edits, new), new) for new in added if new.severity != "hint"]
        errors = {span: new for span, new in reversed(found) if new.code in LANGUAGE_ERRORS}
        if trials == _MOST_TRIALS or not [span for span in errors if _withdraw(files, span, errors[span])]:
            return edits, found


def translate(db: Database, paths: Sequence[Path], line: int | None, keep: bool) -> Port:
    """All in the files, or the construct at a line. With `keep`, OpenACC's directives stay beside ours."""
    wanted = [path for path in paths if line is not None or _mentions_openacc(db, path)]
    with as_openacc(db, wanted):
        components = frozenset(name for path in wanted for name in device_components(db, path))
        files = [FileTranslation(db, path, line, keep, components) for path in wanted]
        edits, findings = _tried(db, files)
        undone = [note for file in files for note in (*file.undone, *file.module_uses()[1])]
    remarks = [note for file in files for note in file.remarks]
    remarks += (note for file in files for draft in file.drafts for note in draft.remarks)
    for span, found in findings:
        if found.code != "serial-kernel":  # OpenACC asked for it, or a remark gives the reason.
            notes = remarks if found.code in _AS_IN_THE_ORIGINAL else undone
            notes.append(Note(span, f"after the port, `check` finds [{found.code}] here: {found.message}"))
    return Port(tuple(edits), tuple(dict.fromkeys(undone)), tuple(dict.fromkeys(remarks)))
