"""Writes new directives and statements as the file's author would have.

The letter case, the sentinel, the indentation and the line length are read from the file. In the text that is
given, the user's own words stand between backquotes and keep their case:

    writer.before(line, "target update from(`Rho`)")       !$OMP TARGET UPDATE FROM(Rho)

Lines count from 0. What cannot be laid out raises `Refusal`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.query import Database, query
from compiler_core.results import Edit, Note, Refusal, Span
from compiler_core.rewrite.style import column_limit, wrap_width
from compiler_core.source.reader import source_file
from compiler_core.spec.compilers import COMPILERS
from compiler_core.spec.features import SINCE

_DIRECTIVE = regex(r"([ \t]*)([!c*]\$)(omp|acc)[ \t]+([a-z]+)", re.IGNORECASE)
_KEYWORD = regex(r"do\b|end|if\b|call\b", re.IGNORECASE)
_LABEL = regex(r"[ \t]*\d*[ \t]*")
_PIECE = regex(r"""(?:'[^']*'|"[^"]*"|[^\s,'"])+,?\s*|\S\s*""")
_NARROWEST = 80
_FIXED_MARGIN = " " * 6


class Writer:
    def __init__(self, db: Database, path: Path) -> None:
        source = source_file(db, path)
        self.path, self.lines, self.is_fixed = path, source.lines, source.context.fixed
        self._settings = source.context.settings
        keywords = [word[0] for statement in source.statements if (word := _KEYWORD.match(statement.text))]
        self._is_code_upper = _mostly(word.isupper() for word in keywords)
        ends = (statement.text[:5].lower() for statement in source.statements)
        self.end_do = (
            "enddo" if _mostly(end == "enddo" for end in ends if end in ("enddo", "end d")) else "end do"
        )
        written = [found for found in map(_DIRECTIVE.match, self.lines) if found]
        self._is_upper = _mostly(found[4].isupper() for found in written) if written else self._is_code_upper
        is_loud = _mostly(found[3].isupper() for found in written) if written else self._is_upper
        start = written[0][2] if written and self.is_fixed else "!$"
        self._sentinel = start + ("OMP" if is_loud else "omp")
        self._is_flush = self.is_fixed or _mostly(not found[1] for found in written)
        longest = max(map(len, self.lines), default=0)
        self._width = min(max(longest, _NARROWEST), wrap_width(self.is_fixed))
        indents = [self.indent(line) for line in source.scanned.statements.lines]
        steps = Counter(b.removeprefix(a) for a, b in pairwise(indents) if b != a and b.startswith(a))
        self.step = steps.most_common(1)[0][0] if steps else "  "
        """One level of indentation."""

    def supports(self, feature: str) -> bool:
        """Whether `openmp_version` and all the `compilers` have it. `spec/features.py` has the names."""
        is_lacking = any(feature in COMPILERS[name].lacks for name in self._settings.compilers)
        return not is_lacking and SINCE.get(feature, "4.5") <= self._settings.openmp_version

    def indent(self, line: int) -> str:
        """That of the code on a line. A label counts as blanks."""
        start = _LABEL.match(self.lines[line])
        assert start
        blanks = re.sub(r"\d", " ", start[0])
        return blanks if "\t" in blanks or not self.is_fixed else blanks.ljust(len(_FIXED_MARGIN))

    def directive(self, text: str, line: int, indent: str | None = None) -> str:
        """Its lines, without a last line end. Unless `indent` is given, it is indented like `line`."""
        margin = "" if self._is_flush else self.indent(line) if indent is None else indent
        start = margin + self._sentinel
        return self._wrapped(_cased(text, self._is_upper), f"{start} ", f"{start}& ", line)

    def statement(self, text: str, line: int, indent: str | None = None) -> str:
        """The same for Fortran."""
        margin = self.indent(line) if indent is None else indent
        further = f"     &{margin[6:]}  " if self.is_fixed else margin + 2 * self.step
        return self._wrapped(_cased(text, self._is_code_upper), margin, further, line)

    def before(self, line: int, *directives: str) -> Edit:
        text = "".join(f"{self.directive(directive, line)}\n" for directive in directives)
        return Edit(Span(self.path, line, 0, line, 0), text)

    def after(self, line: int, *directives: str, like: int | None = None) -> Edit:
        """They are indented like the line `like`, or else like `line`."""
        model, column = line if like is None else like, len(self.lines[line])
        text = "".join(f"\n{self.directive(directive, model)}" for directive in directives)
        return Edit(Span(self.path, line, column, line, column), text)

    def replacing(self, first: int, last: int, rows: Iterable[str]) -> Edit:
        """Puts rows in the place of whole lines. With none, the lines go."""
        if text := "\n".join(rows):
            return Edit(Span(self.path, first, 0, last, len(self.lines[last])), text)
        if first == 0:
            return Edit(Span(self.path, 0, 0, last + 1, 0), "")
        return Edit(Span(self.path, first - 1, len(self.lines[first - 1]), last, len(self.lines[last])), "")

    def _wrapped(self, text: str, start: str, further: str, line: int) -> str:
        """It breaks between clauses where it can, and else after a comma or at a blank."""
        ending = "" if self.is_fixed else " &"
        if len(start + text) <= self._width:
            return start + text
        room, rows = self._width - len(ending), [start]
        for clause in _clauses(text):
            for piece in [clause] if len(further + clause.rstrip()) <= room else _PIECE.findall(clause):
                if len(rows[-1] + piece.rstrip()) > room and rows[-1] not in (start, further):
                    rows.append(further)
                rows[-1] += piece
        if any(len(row.rstrip() + ending) > column_limit(self.is_fixed) for row in rows):
            span = Span(self.path, line, 0, line, len(self.lines[line]))
            raise Refusal(Note(span, "a new line here would be too long"))
        return f"{ending}\n".join(row.rstrip() for row in rows)


@query
def writer_for(db: Database, path: Path) -> Writer:
    return Writer(db, path)


def clause(opening: str, names: Iterable[str]) -> list[str]:
    """`clause("map(to: ", ["a", "b"])` is `map(to: a, b)`, with the names quoted; or nothing."""
    listed = ", ".join(f"`{name}`" for name in names)
    return [f"{opening}{listed})"] if listed else []


def _mostly(votes: Iterable[bool]) -> bool:
    return sum(1 if vote else -1 for vote in votes) > 0


def _cased(text: str, is_upper: bool) -> str:
    return "".join(
        part.upper() if is_upper and not at % 2 else part for at, part in enumerate(text.split("`"))
    )


def _clauses(text: str) -> list[str]:
    """The text, cut at the blanks outside parentheses."""
    found, depth = [""], 0
    for piece in _PIECE.findall(text):
        found[-1] += piece
        depth += piece.count("(") - piece.count(")")
        if depth <= 0:
            found.append("")
    return found
