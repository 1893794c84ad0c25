"""Finds what may be uses of a name in text that the analysis leaves out, for the user to confirm in a rename.

That text is the branches that the preprocessor skips, directives other than OpenMP's, and excluded files.
Each word that is spelt like the name counts, unless its form or its scope shows that it is something else.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate
from compiler_core.query import Database
from compiler_core.results import Span
from compiler_core.rewrite.all_branches import DEFINITION, Line, all_lines
from compiler_core.rewrite.renaming.code_lines import code_lines, has_split_word, statements_of
from compiler_core.rewrite.renaming.obstacles import refusal_at
from compiler_core.source.forms import fixed_code
from compiler_core.source.inactive import inactive_lines
from compiler_core.source.literals import mask
from compiler_core.source.macros import NAME
from compiler_core.source.model import Statement
from compiler_core.source.reader import source_file
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import Assignment
from compiler_core.xref.occurrences import Occurrence
from compiler_core.xref.positions import unit_extent
from compiler_core.xref.resolution import Meaning, meaning, named
from compiler_core.xref.search import word_pattern
from compiler_core.xref.sites import Site, sites, sites_at
from compiler_core.xref.uses import is_dummy, is_local

SKIPPED = "in a branch that the preprocessor skips"
FOREIGN = "in a directive that is not OpenMP's"
EXCLUDED = "in a file that `exclude` covers"

_FOREIGN = regex(r"(?:\s*!|[c*])(?:\$(?!omp[\s\W\d])[a-z]+|[a-z]+\$|@cuf|@acc)", re.IGNORECASE)
_USE = regex(r"\s*use\b", re.IGNORECASE)
_BASE = regex(r"(?<![\w%)])(?:\w++(?:\([^()]*+\))?%)++$")
_KEYWORD = regex(r"\s*=(?![=>])")


class Unread:
    """One file's text, searched for the uses of `target`."""

    def __init__(self, db: Database, path: Path, target: Meaning, is_excluded: bool = False) -> None:
        assert target.place
        self._db, self._source, self._is_excluded = db, source_file(db, path), is_excluded
        self._target, self._place = target, target.place
        self._is_member = bool(sites(db, self._place.unit)[self._place.index].record)
        self._home = unit_extent(db, self._place.unit)
        self._skipped = {number for lines in inactive_lines(db, path) for number in lines}
        self._code = (
            {line.number: line for line in code_lines(self._source)} if self._skipped or is_excluded else {}
        )

    def uses(self, name: str) -> Iterator[tuple[Span, str]]:
        """Each with where it lies, as words for the user. It refuses what it could not change."""
        pattern, path = word_pattern(name), self._source.path
        rows = [row for row in self._rows() if self._is_in_scope(row[0])]
        self._check_includes(name, rows)
        for statement in statements_of(list(self._code.values())):
            unread = [line.number for line in statement if self._where(line.number)]
            if (
                unread
                and self._is_in_scope(unread[0])
                and has_split_word(statement, name, self._source.context.fixed)
            ):
                raise refusal_at(path, unread[0], f"`{name}` is split here")
        for number, code, where in rows:
            for word in pattern.finditer(code):
                if self._may_be_use(name, number, word, where, self._is_home(number)):
                    yield Span(path, number, word.start(), number, word.end()), where

    def _is_home(self, number: int) -> bool:
        return self._source.path == self._home.path and self._home.line <= number <= self._home.end_line

    def _is_in_scope(self, number: int) -> bool:
        return self._is_home(number) or not is_local(self._db, self._target)

    def _where(self, number: int) -> str | None:
        return SKIPPED if number in self._skipped else EXCLUDED if self._is_excluded else None

    def _rows(self) -> Iterator[tuple[int, str, str]]:
        """Lines with only their code left, in its columns."""
        source, depth = self._source, 0
        for number, line in enumerate(source.lines):
            where = self._where(number)
            if where and number in self._code:
                yield number, self._code[number].code, where
            elif number not in self._code and (foreign := _FOREIGN.match(line)):
                line = fixed_code(line, source.context.settings) if source.context.fixed else line
                code = " " * foreign.end() + mask(line, 0, foreign.end())[0]
                if foreign[0].lower().endswith("$acc"):
                    code, depth = _in_parentheses(code, depth)
                yield number, code, where or FOREIGN

    def _check_includes(self, name: str, rows: list[tuple[int, str, str]]) -> None:
        """At any depth, and through the macros that they define."""
        pattern, path = word_pattern(name), self._source.path
        words = {word for _, code, _ in rows for word in NAME.findall(code)}
        macros: dict[str, list[Line]] = {}
        for line in all_lines(self._db, path):
            if line.included_under is None or line.text is None:
                continue
            if definition := DEFINITION.match(line.text):
                macros.setdefault(definition[1], []).append(line._replace(text=definition[2]))
                continue
            is_unread = (
                self._where(line.number) or line.guard != line.included_under or _FOREIGN.match(line.text)
            )
            if is_unread and self._is_in_scope(line.number):
                if pattern.search(line.text):
                    raise refusal_at(path, line.number, f"`{name}` is in this included file")
                words.update(NAME.findall(line.text))
        pending = sorted(words)
        for word in pending:
            for line in macros.pop(word, ()):
                if pattern.search(line.text or ""):
                    raise refusal_at(path, line.number, f"`{name}` is in a macro of this included file")
                pending += NAME.findall(line.text or "")

    def _may_be_use(self, name: str, number: int, word: re.Match[str], where: str, is_home: bool) -> bool:
        before = word.string[: word.start()].rstrip()
        is_selected = before.endswith("%")
        is_keyword = before[-1:] in ("", "(", ",", "&") and bool(_KEYWORD.match(word.string, word.end()))
        if self._is_member and is_selected:
            return where == SKIPPED or not self._is_of_other_type(name, number, before)
        if self._is_member:
            return is_keyword or (is_home and where != FOREIGN and self._is_in_type(number))
        if is_selected:
            return False
        if is_dummy(self._target) and not is_home:
            return is_keyword and where != FOREIGN and (bool(before) or self._is_continued(number))
        return bool(_USE.match(word.string)) or not self._is_hidden(name, number, where)

    def _is_continued(self, number: int) -> bool:
        return number in self._code and self._code[number].continues

    def _sites_around(self, number: int) -> list[Site]:
        """Those of the statements before and after a line."""
        starts = self._source.scanned.statements.lines
        after = bisect_right(starts, number)
        lines = starts[after - 1 : after + 1] if 0 < after < len(starts) else []
        return [site for line in lines for site in sites_at(self._db, self._source.path, line)]

    def _is_of_other_type(self, name: str, number: int, before: str) -> bool:
        base = _BASE.search(before)
        parsed = parse(Statement(f"{base[0].rstrip('%')} = 0")) if base else None
        if not isinstance(parsed, Assignment):
            return False
        members = (
            Occurrence(name, "member", site.loc(), site, parsed.target) for site in self._sites_around(number)
        )
        places = {meaning(self._db, member).place for member in members}
        return bool(places) and places.isdisjoint((None, self._place))

    def _is_in_type(self, number: int) -> bool:
        own = sites(self._db, self._place.unit)[self._place.index].record
        return any(site.record == own for site in self._sites_around(number))

    def _is_hidden(self, name: str, number: int, where: str) -> bool:
        """Whether the name means one other thing on both sides of the line, in every build that has it."""
        places = {named(self._db, site.scope, name).place for site in self._sites_around(number)}
        other = places.pop() if len(places) == 1 else None
        if other is None or other == self._place:
            return False
        if other.unit.path != self._place.unit.path and other.unit.names == self._place.unit.names:
            return False  # It is in another version of the same module.
        if where != SKIPPED:
            return True
        if other.unit.path != self._source.path:
            return False
        branches = self._source.scanned.checkpoints
        declared = branches[locate(self._db, Loc(other.unit, other.index)).line]
        return declared is not None and (branches[number] or ())[: len(declared)] == declared


def _in_parentheses(code: str, depth: int) -> tuple[str, int]:
    """Blanks the names of an OpenACC directive and of its clauses. Also gives the depth for its next line."""
    kept = []
    for character in code:
        depth = max(depth + (character == "(") - (character == ")"), 0)
        kept.append(character if depth else " ")
    return "".join(kept), depth
