"""A file as one build sees it, and the lines that one construct's translation adds to it or takes away."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc
from compiler_core.porting.writer import Writer
from compiler_core.query import Database
from compiler_core.records import mutable
from compiler_core.results import Edit, Note, Refusal, Span
from compiler_core.rewrite.all_branches import Guard, all_lines
from compiler_core.rewrite.style import column_limit
from compiler_core.sema.program import unit_typer
from compiler_core.sema.typed import Expr, invalid
from compiler_core.sema.typer import Typer
from compiler_core.source.inactive import inactive_lines
from compiler_core.source.model import Statement
from compiler_core.source.reader import SourceFile, source_file
from compiler_core.syntax.directives import Directive
from compiler_core.syntax.openacc import AccDirective, openacc_directives, openmp_beside
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import Assignment, BlockStart
from compiler_core.xref.sites import sites, sites_at, statements_at

_OPENS_BLOCK = regex(r"target\b(?! enter| exit| update| teams distribute)")


class Untranslatable(Exception):
    """It carries a note. A `Refusal` about a loop makes that run in order, but this stops its construct."""


@dataclass
class Build:
    """A file under one set of macros."""

    db: Database
    path: Path
    writer: Writer
    keep: bool
    device_components: frozenset[str] = frozenset()
    """The names of the components that device code uses, in any of the files."""

    @property
    def source(self) -> SourceFile:
        return source_file(self.db, self.path)

    @cached_property
    def _skipped(self) -> frozenset[int]:
        return frozenset(line for lines in inactive_lines(self.db, self.path) for line in lines)

    def is_for(self, compiler: str) -> bool:
        return compiler in self.source.context.settings.compilers

    def is_active(self, line: int) -> bool:
        return line not in self._skipped

    @cached_property
    def directives(self) -> list[AccDirective]:
        return [found for found in openacc_directives(self.db, self.path) if self.is_active(found.first)]

    @cached_property
    def guards(self) -> dict[int, Guard]:
        """The `#if` conditions around each line."""
        return {
            line.number: line.guard if line.included_under is None else line.included_under
            for line in all_lines(self.db, self.path)
        }

    def span(self, line: int) -> Span:
        text = self.writer.lines[line]
        return Span(self.path, line, len(text) - len(text.lstrip()), line, len(text))

    def note(self, line: int, message: str) -> Note:
        return Note(self.span(line), message)

    def refusal(self, line: int, message: str) -> Refusal:
        return Refusal(self.note(line, message))

    def statement_after(self, line: int) -> Loc | None:
        """The first of Fortran's."""
        starts, statements = self.source.scanned.statements.lines, self.source.statements
        for at in range(bisect_left(starts, line), len(starts)):
            if statements[at].kind == "fortran":
                return statements_at(self.db, self.path, starts[at])[0]
        return None

    def typer_at(self, line: int) -> Typer:
        for site in sites_at(self.db, self.path, line)[-1:]:
            return unit_typer(self.db, site.scope.owner.unit).within(site.inner)
        if first := self.statement_after(line):  # Of a main program with no header.
            return unit_typer(self.db, first.unit)
        raise self.refusal(line, "this is outside any procedure or module")

    def typed(self, line: int, text: str) -> Expr:
        """The text of a list item or an expression, as it would be understood at the line."""
        statement = parse(Statement(f"x = {text}", fixed=self.writer.is_fixed))
        if not isinstance(statement, Assignment):
            return invalid("it cannot be read")
        return self.typer_at(line).expr(statement.value)

    def twins(self, directive: AccDirective, *names: str) -> Iterator[tuple[Directive, str]]:
        """The OpenMP directives of these names beside it, each with its text."""
        for index in openmp_beside(self.source, directive):
            statement = self.source.statements[index]
            twin = parse(statement)
            if isinstance(twin, Directive) and twin.name in names and twin.is_end == directive.is_end:
                yield twin, statement.text


@mutable
class Draft:
    """The translation of one construct, which is made whole or not at all."""

    build: Build
    lines: range
    covered: set[int] = field(default_factory=set)
    """The lines whose OpenACC it has dealt with."""
    needs: list[Edit] = field(default_factory=list)
    """Declarations, which other drafts may need as well."""
    other_edits: list[Edit] = field(default_factory=list)
    remarks: list[Note] = field(default_factory=list)
    _above: dict[int, list[str]] = field(default_factory=dict)
    _instead: dict[int, list[str]] = field(default_factory=dict)
    _below: dict[int, list[str]] = field(default_factory=dict)

    def translate(self, directive: AccDirective, *texts: str) -> None:
        """Puts OpenMP's directives, if any, in the place of OpenACC's or after it."""
        rows = self._rows(texts, directive.first) + self.before_block(texts, directive.first)
        self.covered.update(directive.lines)
        if self.build.keep:
            self._below[directive.last] = rows + self._below.get(directive.last, [])
        else:
            self.replace(directive.lines, rows, directive.comments)

    def replace(self, lines: Iterable[int], rows: list[str], comments: Iterable[str] = ()) -> None:
        writer = self.build.writer
        first, *others = lines
        comments = list(comments)
        if rows and len(comments) == 1:
            commented = f"{rows[-1]} {comments[0]}"
            if len(commented.rpartition("\n")[2]) <= column_limit(writer.is_fixed):
                rows, comments = [*rows[:-1], commented], []
        margin = "" if writer.is_fixed else writer.indent(first)
        # On a line of its own, `!$` would start code.
        self._instead[first] = [margin + re.sub(r"^!\$", "! $", comment) for comment in comments] + rows
        self._instead |= {line: [] for line in others}

    def above(self, line: int, *texts: str) -> None:
        self._above.setdefault(line, []).extend(self._rows(texts, line) + self.before_block(texts, line))

    def below(self, line: int, *texts: str, like: int) -> None:
        self._below.setdefault(line, []).extend(self._rows(texts, like))

    def remark(self, line: int, message: str) -> None:
        self.remarks.append(self.build.note(line, message))

    def _rows(self, texts: Iterable[str], like: int) -> list[str]:
        return [self.build.writer.directive(text, like) for text in texts]

    def before_block(self, texts: Sequence[str], line: int) -> list[str]:
        """A construct whose first statement is `block` ends with that, so another has to come first."""
        following = self.build.statement_after(line) if texts and _OPENS_BLOCK.match(texts[-1]) else None
        site = sites(self.build.db, following.unit).get(following.index) if following else None
        return (
            [self.build.writer.statement("continue", line)] if site and type(site.stmt) is BlockStart else []
        )

    def statement_above(self, line: int, text: str) -> None:
        self._above.setdefault(line, []).append(self.build.writer.statement(text, line))

    @property
    def edits(self) -> list[Edit]:
        path, lines, found = self.build.path, self.build.writer.lines, list(self.other_edits)
        for line in sorted({*self._above, *self._instead, *self._below}):
            above, below = self._above.get(line, []), self._below.get(line, [])
            if line in self._instead:
                text = "".join(f"{row}\n" for row in (*above, *self._instead[line], *below))
                found.append(Edit(Span(path, line, 0, line + 1, 0), text))
                continue
            if above:
                found.append(Edit(Span(path, line, 0, line, 0), "".join(f"{row}\n" for row in above)))
            if below:
                end = Span(path, line, len(lines[line]), line, len(lines[line]))
                found.append(Edit(end, "".join(f"\n{row}" for row in below)))
        return found


def joined(name: str, *clauses: Iterable[str]) -> str:
    return " ".join((name, *(clause for group in clauses for clause in group)))


def names_in(text: str) -> set[str]:
    return set(re.findall(r"[a-z][\w$]*", text.lower()))
