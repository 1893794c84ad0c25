"""Drafts the translation of one file: of each construct, call and test for `_OPENACC`, in each build."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from compiler_core.pft.location import locate
from compiler_core.porting.openacc import data, declarations, queues, routines
from compiler_core.porting.openacc.builds import (
    blanked,
    builds,
    defined,
    tests_for_openacc,
    translate_test,
)
from compiler_core.porting.openacc.drafts import Build, Draft, Untranslatable, joined
from compiler_core.porting.openacc.launches import Launches
from compiler_core.porting.openacc.structure import Construct, constructs, fault
from compiler_core.porting.openacc.twins import host_twins
from compiler_core.porting.writer import writer_for
from compiler_core.query import Database
from compiler_core.results import Edit, Note, Refusal
from compiler_core.rewrite.all_branches import Guard, all_lines
from compiler_core.source.literals import mask
from compiler_core.syntax.openacc import AccDirective, openacc_directives
from compiler_core.xref.sites import sites_at

_MODULE = re.compile(
    r"""\s*(?:use\b(?:[\s,]|::|intrinsic)*openacc\b|#?\s*include\s*["'<]openacc_lib\.h)""", re.IGNORECASE
)
_SENTINEL = re.compile(r"\s*[!c*]\$acc", re.IGNORECASE)
_IN_A_MACRO = re.compile(r"\s*#\s*define\b.*(?:\b_OPENACC\b|(?i:\$acc))")
_CONDITIONAL_LINE = re.compile(r"\s*!@acc\b", re.IGNORECASE)


def _atomic(draft: Draft, directive: AccDirective) -> None:
    """An `if` clause is dropped, since to be atomic is always safe."""
    kinds = (given.name for given in directive.clauses if given.name != "if")
    text = joined("end atomic" if directive.is_end else "atomic", kinds)
    draft.translate(directive, *[text] * (not any(draft.build.twins(directive, "atomic"))))


def _compute(draft: Draft, construct: Construct, twins: list[int] | None) -> None:
    build = draft.build
    for inner in construct.inner:
        if inner.name not in ("loop", "atomic", "cache") and not inner.is_end:
            raise build.refusal(inner.first, f"`{inner.name}` cannot be translated inside a kernel")
        if inner.name == "atomic":
            _atomic(draft, inner)
    if twins is None:
        for directive in (directive for directive in construct.directives if directive.name != "atomic"):
            draft.translate(directive)
        return
    for line in twins:
        text = build.writer.lines[line]
        comment = text[text.index("$") + len(mask(text, 0, text.index("$"))[0]) :]
        draft.replace([line], [], filter(None, [comment]))
    Launches(draft, construct).write()


def _construct(construct: Construct, twins: list[int] | Refusal | None, draft: Draft) -> None:
    build, directive = draft.build, construct.directive
    if construct.problem:
        raise build.refusal(directive.first, construct.problem)
    for part in construct.directives:
        if why := fault(part):
            raise build.refusal(part.first, why)
    if isinstance(twins, Refusal):
        raise twins
    match directive.name:
        case name if directive.compute or name == "loop":
            _compute(draft, construct, twins)
        case "data":
            data.data(draft, construct)
        case "host_data":
            data.host_data(draft, construct)
        case "enter data" | "exit data" | "update":
            draft.translate(directive, *data.standalone(draft, directive, construct.around))
        case "wait":
            is_twinned = any(build.twins(directive, "taskwait", "task"))
            draft.translate(directive, *(() if is_twinned else queues.wait(draft, directive)))
        case "atomic":
            _atomic(draft, directive)
        case "routine":
            declarations.routine(draft, directive)
        case "declare":
            declarations.declare(draft, directive)
        case "cache":
            draft.translate(directive)
        case _:
            routines.device_directive(draft, directive)


def _overlap(first: Edit, second: Edit) -> bool:
    ends = [((e.span.line, e.span.column), (e.span.end_line, e.span.end_column)) for e in (first, second)]
    return first.span.path == second.span.path and (
        ends[0] == ends[1] or (ends[0][0] < ends[1][1] and ends[1][0] < ends[0][1])
    )


class FileTranslation:
    def __init__(self, db: Database, path: Path, line: int | None, keep: bool) -> None:
        """With a line, only the outermost construct there is translated, with all that it holds."""
        self._db, self._path, self._line, self._keep = db, path, line, keep
        self._writer = writer_for(db, path)
        self.drafts: list[Draft] = []
        self.undone: list[Note] = []
        self.remarks: list[Note] = []
        self._seen: set[int] = set()
        """The lines that have a draft or a message."""
        self._library_lines = [
            number
            for number, text in enumerate(self._writer.lines)
            if routines.LIBRARY_NAME.search(text) and not _MODULE.match(text)
        ]
        self._first = self._new_build()
        self._wanted = range(len(self._writer.lines))
        if line is None:
            self._translate_tests()
        for defines in builds(db, path):
            with defined(db, defines):
                self._translate(self._new_build())
        if line is None:
            self._report_the_rest()
        elif not (self.drafts or self.undone):
            self.undone.append(self._first.note(line, "there is no OpenACC on this line"))

    def _new_build(self) -> Build:
        return Build(self._db, self._path, self._writer, self._keep)

    def _attempt(self, draft: Draft, work: Callable[[Draft], None], is_later_build: bool = False) -> None:
        try:
            work(draft)
            made = (
                [edit for other in self.drafts if other.build is not draft.build for edit in other.edits]
                if is_later_build
                else []
            )
            if any(_overlap(edit, other) for edit in draft.edits if edit not in made for other in made):
                raise draft.build.refusal(
                    draft.lines.start, "with other macros this needs other directives; write those by hand"
                )
        except (Refusal, Untranslatable) as obstacle:
            self.undone.append(obstacle.args[0])
        else:
            self.drafts.append(draft)

    def _translate_tests(self) -> None:
        tests = sorted(tests_for_openacc(self._writer.lines), key=lambda test: test[0])
        for naming, lines, has_twin in tests:
            if has_twin:
                self._seen.update(lines)
                self.remarks.append(
                    self._first.note(
                        naming[0],
                        "OpenMP has a branch of its own here, so all are left as they are",
                    )
                )
            for line in naming if not has_twin else ():
                self._attempt(
                    Draft(self._first, range(line, line + 1)),
                    partial(translate_test, line=line, first=tests[0][0][0]),
                )

    def _translate(self, build: Build) -> None:
        is_later = any(draft.covered for draft in self.drafts)
        found = list(constructs(build))
        if self._line is not None:
            outermost = (construct.lines for construct in found if self._line in construct.lines)
            self._wanted = next(outermost, range(self._line, self._line + 1))
        new = [
            construct
            for construct in found
            if construct.directive.first in self._wanted
            and any(part.first not in self._seen for part in construct.directives)
        ]
        twins: dict[Construct, list[int] | Refusal | None] = {}
        for construct in (
            construct
            for construct in new
            if construct.directive.compute or construct.directive.name == "loop"
        ):
            try:
                twins[construct] = host_twins(build, construct.lines)
            except Refusal as obstacle:
                twins[construct] = obstacle
        # The analysis must see the loops as OpenACC does, and a missing module would hide implicit types.
        hidden = [line for lines in twins.values() if isinstance(lines, list) for line in lines]
        hidden += (
            line for line, text in enumerate(self._writer.lines) if _MODULE.match(text) and "&" not in text
        )
        with blanked(self._db, self._path, hidden):
            for construct in new:
                self._attempt(
                    Draft(build, construct.lines),
                    partial(_construct, construct, twins.get(construct)),
                    is_later,
                )
                self._seen.update(line for part in construct.directives for line in part.lines)
            for line in self._library_lines:
                if (
                    line in self._wanted
                    and line not in self._seen
                    and build.is_active(line)
                    and routines.library_names(build, line)
                ):
                    self._library_use(build, line, [outer for outer in found if line in outer.lines])

    def _library_use(self, build: Build, line: int, around: list[Construct]) -> None:
        sites = sites_at(self._db, self._path, line)
        if len(sites) != 1:
            self._seen.add(line)
            self.undone.append(build.note(line, "this use of OpenACC's library needs a line of its own"))
            return
        extent = locate(self._db, sites[0].loc())
        draft = Draft(build, range(extent.line, extent.end_line + 1))
        self._seen.update(draft.lines)
        if not _MODULE.match(self._writer.lines[extent.line]):
            self._attempt(draft, lambda _: routines.LibraryUse(draft, sites[0], around).translate())

    def _report_the_rest(self) -> None:
        build = self._first
        skipped = [
            directive.first for directive in openacc_directives(self._db, self._path) if not directive.is_end
        ]
        skipped += (line for line in self._library_lines if routines.library_names(build, line))
        dead: dict[Guard, int] = {}
        for line in sorted(set(skipped) - self._seen):
            guard = build.guards.get(line, frozenset())
            if any(conditions == ("if0",) or "_OPENMP" in "".join(conditions) for conditions in guard):
                dead.setdefault(guard, line)
            else:
                message = "the preprocessor skips this line; port again with the macros that turn it on"
                self.undone.append(build.note(line, message))
        message = "no OpenMP build compiles this branch, so it is left as it is"
        self.remarks += (build.note(line, message) for line in dead.values())
        for line, text in enumerate(self._writer.lines):
            if _CONDITIONAL_LINE.match(text):
                self.undone.append(
                    build.note(line, "only OpenACC builds compile this line; `!$` is OpenMP's mark")
                )
            elif _IN_A_MACRO.match(text):
                self.undone.append(build.note(line, "OpenACC in a macro's definition is not translated"))
        included = (line for line in all_lines(self._db, self._path) if line.included_under is not None)
        for line in dict.fromkeys(line.number for line in included if _SENTINEL.match(line.text or "")):
            self.undone.append(
                build.note(line, "this file has OpenACC directives, and is not ported from here")
            )

    def module_uses(self) -> tuple[list[Edit], list[Note]]:
        """`use openacc` goes once nothing is left that needs it."""
        build, covered = self._first, {line for draft in self.drafts for line in draft.covered}
        lines = (
            [number for number, text in enumerate(self._writer.lines) if _MODULE.match(text)]
            if self._line is None
            else []
        )
        left = [
            line
            for line in self._library_lines
            if line not in covered and routines.library_names(build, line)
        ]
        edits, notes = [], []
        for line in lines:
            draft, last = Draft(build, range(line, line + 1)), line
            with suppress(IndexError):
                site = sites_at(self._db, self._path, line)[0]
                extent = locate(self._db, site.loc())
                last = extent.end_line if extent.line == line else line
            code = mask(self._writer.lines[last])[0]
            is_needed = any(other not in range(line, last + 1) for other in left)
            if any("_OPENACC" in "".join(conditions) for conditions in build.guards.get(line, ())) and (
                self._keep or line in self._seen
            ):
                continue
            if self._keep or is_needed or ";" in code or code.rstrip().endswith("&"):
                notes.append(
                    build.note(line, "this stays, though an OpenMP build may lack OpenACC's library")
                )
            else:
                draft.replace(
                    range(line, last + 1), [], filter(None, [self._writer.lines[last][len(code) :]])
                )
                edits += draft.edits
        return edits, notes
