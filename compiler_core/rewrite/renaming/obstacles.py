"""What stands in the way of a rename in the text itself: what we did not read, and line lengths."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_statements
from compiler_core.project.includes import BUILT_IN_INCLUDES
from compiler_core.query import Database
from compiler_core.results import Note, Refusal, Span
from compiler_core.rewrite.all_branches import all_lines
from compiler_core.source.forms import FIXED_WIDTH, FREE_LIMIT
from compiler_core.source.literals import mask
from compiler_core.source.reader import source_file
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.directives import Directive, Word
from compiler_core.syntax.statements import BadStatement, is_include
from compiler_core.syntax.tree import walk
from compiler_core.xref.search import word_pattern
from compiler_core.xref.sites import sites

_DEFINE = regex(r"\s*#\s*define")
_SENTINEL = regex(r"\s*!\$|[cC*]\$")
_LABEL_COLUMNS = 6


def refusal(db: Database, loc: Loc, why: str) -> Refusal:
    return Refusal(Note(locate(db, loc), why))


def refusal_at(path: Path, line: int, why: str) -> Refusal:
    return Refusal(Note(Span(path, line, 0, line, 0), why))


def check_unread(db: Database, unit: UnitId, name: str, must_be_whole: bool) -> None:
    """Text that we did not resolve might hold another use."""
    pattern, known = word_pattern(name), None
    for index, statement in unit_statements(db, unit).numbered():
        if not (pattern.search(statement.text) or (must_be_whole and "include" in statement.text.lower())):
            continue
        known = known or sites(db, unit)
        line = known[index].stmt if index in known else None
        is_built_in = any(file in statement.text.lower() for file in BUILT_IN_INCLUDES)
        if line and is_include(line) and not is_built_in:
            raise refusal(db, Loc(unit, index), f"this file was not found, and may use `{name}`")
        is_opaque = isinstance(line, Directive) and any(pattern.search(word) for word in _free_words(line))
        is_opaque |= isinstance(line, decl.TypeStart) and bool(line.parameters)
        if pattern.search(statement.text) and (line is None or isinstance(line, BadStatement) or is_opaque):
            raise refusal(db, Loc(unit, index), f"it is not certain what `{name}` means in this statement")


def _free_words(directive: Directive) -> Iterator[str]:
    """Those that may be the user's names, such as the procedure in a reduction's combiner."""
    reductions = (clause for clause in directive.clauses if clause.name.endswith("reduction"))
    roots = (directive,) if directive.name.startswith("declare ") else tuple(reductions)
    return (node.text for root in roots for node in walk(root) if isinstance(node, Word))


def check_macros(db: Database, path: Path, old: str, new: str) -> None:
    source, pattern = source_file(db, path), word_pattern(old)
    for line, _, text, included_under in all_lines(db, path):
        if text and included_under is None and _DEFINE.match(text) and pattern.search(text):
            raise refusal_at(path, line, f"`{old}` is in a macro")
    for line, definition in source.scanned.definitions:
        if definition.name == new:
            raise refusal_at(path, line, f"`{new}` is a macro")


def _code(line: str) -> str:
    """The line up to its comment, with its strings hidden."""
    start = sentinel.end() if (sentinel := _SENTINEL.match(line)) else 0
    return (line[:start] + mask(line, 0, start)[0]).rstrip()


def check_lengths(db: Database, spans: list[Span], growth: int) -> None:
    for (path, line), count in Counter((span.path, span.line) for span in spans).items():
        source = source_file(db, path)
        before = len(_code(source.lines[line]))
        after = before + count * growth
        limit, is_over = FREE_LIMIT, before <= FREE_LIMIT < after
        if source.context.fixed:
            length = source.context.settings.fixed_line_length
            limit = FIXED_WIDTH if length == "auto" else length
            # A string that goes on in the next line takes in the blanks up to the last column.
            is_padded = bool(mask(source.lines[line], 0, _LABEL_COLUMNS)[1])
            is_over = bool(limit and growth and (is_padded or max(before, after) > limit))
        if is_over:
            raise refusal_at(path, line, f"this line would move across column {limit}")
