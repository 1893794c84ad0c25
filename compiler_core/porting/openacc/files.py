"""Drafts the translation of one file: of each construct, call and test for `_OPENACC`, in each build."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from compiler_core.pft.location import locate
from compiler_core.porting.openacc import data, declarations, leftovers, queues, routines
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
from compiler_core.source.literals import mask
from compiler_core.syntax.openacc import AccDirective
from compiler_core.xref.positions import unit_extent
from compiler_core.xref.sites import sites_at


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
            is_twinned = any(build.twins(directive, "taskwait", *["task"] * bool(directive.all("async"))))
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


def _twins_of(build: Build, construct: Construct) -> list[int] | Refusal | None:
    directive = construct.directive
    try:
        return host_twins(build, construct.lines) if directive.compute or directive.name == "loop" else []
    except Refusal as obstacle:
        return obstacle


def device_components(db: Database, path: Path) -> Iterator[str]:
    """The names after a `%` in compute constructs, and in the procedures that have a `routine` directive."""
    build = Build(db, path, writer_for(db, path), keep=False)
    for construct in constructs(build) if "%" in build.source.text.content else ():
        lines = construct.lines if construct.directive.compute else range(0)
        for site in sites_at(db, path, construct.last)[-1:] if construct.directive.name == "routine" else ():
            extent = unit_extent(db, site.scope.owner.unit)
            lines = range(extent.line, extent.end_line)
        code = " ".join(routines.code_on(build, line) for line in lines)
        yield from re.findall(r"%\s*(\w+)", code.lower())


class FileTranslation:
    def __init__(
        self, db: Database, path: Path, line: int | None, keep: bool, components: frozenset[str]
    ) -> None:
        """With a line, only the outermost construct there is translated, with all that it holds."""
        self._db, self._path, self._line = db, path, line
        self.drafts: list[Draft] = []
        self.undone: list[Note] = []
        self.remarks: list[Note] = []
        self._seen: set[int] = set()
        """The lines that have a draft or a message."""
        self._twinned: set[int] = set()
        """Those of an `#if` that has a branch for each model."""
        self._first = first = Build(db, path, writer_for(db, path), keep, components)
        if line is None:
            self._translate_tests()
        for defines in builds(db, path):
            with defined(db, defines):
                self._translate(replace(first), is_later=bool(defines))
        if line is None:
            skipped, dead = leftovers.skipped(first, self._seen)
            self.undone += (*skipped, *leftovers.unread(first))
            self.remarks += dead
        elif not (self.drafts or self.undone):
            self.undone.append(first.note(line, "there is no OpenACC on this line"))

    def module_uses(self) -> tuple[list[Edit], list[Note]]:
        """The edits that remove `use openacc`, or the notes that it stays, as the drafts now stand."""
        covered = {line for draft in self.drafts for line in draft.covered}
        return leftovers.module_uses(self._first, covered, self._twinned) if self._line is None else ([], [])

    def _attempt(self, draft: Draft, work: Callable[[Draft], None], made: Collection[Edit] = ()) -> None:
        """`made` are the edits of earlier builds."""
        try:
            work(draft)
            if any(_overlap(edit, other) for edit in draft.edits if edit not in made for other in made):
                message = "with other macros this needs other directives; write those by hand"
                raise draft.build.refusal(draft.lines.start, message)
        except (Refusal, Untranslatable) as obstacle:
            self.undone.append(obstacle.args[0])
        else:
            self.drafts.append(draft)

    def _translate_tests(self) -> None:
        build = self._first
        tests = sorted(tests_for_openacc(build.writer.lines), key=lambda test: test[0])
        for naming, lines, has_twin in tests:
            if has_twin:
                self._twinned.update(lines)
                message = "OpenMP has a branch of its own here, so all are left as they are"
                self.remarks.append(build.note(naming[0], message))
        self._seen |= self._twinned
        naming = [line for naming, _, _ in tests for line in naming if line not in self._twinned]
        for line in naming:
            self._attempt(
                Draft(build, range(line, line + 1)), partial(translate_test, line=line, first=naming[0])
            )

    def _translate(self, build: Build, is_later: bool) -> None:
        found, lines, wanted = list(constructs(build)), build.writer.lines, range(len(build.writer.lines))
        if self._line is not None:
            outermost = (construct.lines for construct in found if self._line in construct.lines)
            wanted = next(outermost, range(self._line, self._line + 1))
        new = {
            construct: _twins_of(build, construct)
            for construct in found
            if construct.directive.first in wanted
            and any(part.first not in self._seen for part in construct.directives)
        }
        made = {edit for draft in self.drafts for edit in draft.edits} if is_later else set()
        # The analysis must see the loops as OpenACC does, and a missing module would hide implicit types.
        hidden = [line for twins in new.values() if isinstance(twins, list) for line in twins]
        hidden += (
            line for line, text in enumerate(lines) if leftovers.MODULE.match(text) and "&" not in text
        )
        with blanked(self._db, self._path, hidden):
            for construct, twins in new.items():
                self._attempt(Draft(build, construct.lines), partial(_construct, construct, twins), made)
                self._seen.update(line for part in construct.directives for line in part.lines)
            for line in leftovers.library_lines(lines):
                is_new = line in wanted and line not in self._seen and build.is_active(line)
                if is_new and routines.library_names(build, line):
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
        if not leftovers.MODULE.match(build.writer.lines[extent.line]):
            self._attempt(draft, lambda _: routines.LibraryUse(draft, sites[0], around).translate())
