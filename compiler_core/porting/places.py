"""Finds statements by their lines and indices, spells variables as a statement would, and words refusals."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import Path

from compiler_core.flow.access.tree import Access, Place
from compiler_core.patterns import regex
from compiler_core.pft.location import Loc, locate, origins, spelling
from compiler_core.pft.nodes import OmpConstruct, UnitId, nested_in
from compiler_core.pft.outline import unit_statements
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.results import Note, Refusal, Span
from compiler_core.rewrite.other_builds import guard_at
from compiler_core.rewrite.style import is_include_line
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import Statement
from compiler_core.sema.program import unit_signature, unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.symbols import Symbol, Variable
from compiler_core.sema.typer import Typer
from compiler_core.source.forms import fixed_code, fixed_head, free_head
from compiler_core.source.inactive import inactive_lines
from compiler_core.source.layout import SENTINEL_OFFSET
from compiler_core.source.literals import mask
from compiler_core.source.macros import NAME
from compiler_core.source.reader import source_file
from compiler_core.xref.positions import extent_of, last_line_of
from compiler_core.xref.sites import statements_at

_CONDITIONAL = {False: regex(r"\s*!\$[\s&]"), True: regex(r"[!c*]\$[\s\d]", re.IGNORECASE)}
"""The start of a line that is code only under OpenMP, in free and in fixed form."""


class Placed(NamedTuple):
    """A node of the pre-FIR tree, with its surroundings."""

    node: Statement
    typer: Typer
    around: tuple[Statement, ...]
    """From the outside in."""

    @property
    def loc(self) -> Loc:
        return Loc(self.typer.scope.owner.unit, self.node.index)

    @property
    def is_in_kernel(self) -> bool:
        return any(
            isinstance(outer, OmpConstruct) and outer.stmt.leaves[0] == "target" for outer in self.around
        )


def placed_in(typer: Typer, body: Iterable[Statement], around: tuple[Statement, ...]) -> Iterator[Placed]:
    """At any depth, in source order."""
    for node in body:
        yield Placed(node, typer, around)
        if inside := nested_in(node):
            inner = inner_typer(typer, node, around[-1] if around else None)
            yield from placed_in(inner, inside, (*around, node))


@query
def placed(db: Database, unit: UnitId) -> dict[int, Placed]:
    """By index, in order. An `if` construct stands for its first branch too."""
    found: dict[int, Placed] = {}
    for statement in placed_in(unit_typer(db, unit), unit_tree(db, unit).body, ()):
        found.setdefault(statement.node.index, statement)
    return found


def note(db: Database, loc: Loc, message: str) -> Note:
    return Note(locate(db, loc), message)


def refusal(db: Database, loc: Loc, message: str) -> Refusal:
    return Refusal(note(db, loc, message))


def named_in(db: Database, access: Access) -> Symbol | None:
    """What the name at an access stands for: its variable, but perhaps an associate name or a procedure."""
    word = NAME.match(spelling(db, access.loc))
    site = placed(db, access.loc.unit).get(access.loc.index)
    return site.typer.scope.resolve(word[0].lower()) if word and site else None


def name_of(scope: Scope, variable: Variable) -> str | None:
    """What a scope calls a variable, in lower case. None if it cannot name it."""
    if scope.resolve(variable.name) == variable:
        return variable.name
    return next((name for name in sorted(scope.visible_names()) if scope.lookup(name) == variable), None)


@query
def _spellings(db: Database, unit: UnitId) -> dict[str, str]:
    texts = (mask(statement.text, 0)[0] for statement in reversed(unit_statements(db, unit).in_order))
    own = {word.lower(): word for text in texts for word in NAME.findall(text)}
    return {**(_spellings(db, unit.host) if unit.host else {}), **own}


def spelt(db: Database, scope: Scope, place: Place) -> str | None:
    """In the letter case that the procedure gives it."""
    root, known = name_of(scope, place.root), _spellings(db, scope.owner.unit)
    names = (root, *(part.name for part in place.path if "parent" not in part.attributes)) if root else ()
    return "%".join(known.get(name, name) for name in names) or None


def switched_off(db: Database, within: Span) -> Iterator[tuple[Span, list[list[str]]]]:
    """Each stretch of code that the preprocessor skips: its first line, and every line's words."""
    source = source_file(db, within.path)
    for lines in inactive_lines(db, within.path):
        has_other_arm = any(re.match(r"\s*#\s*el", source.lines[number]) for number in lines)
        if re.fullmatch(r"\s*#\s*if\s+0\s*", source.lines[lines.start - 1]) and not has_other_arm:
            continue  # No build has it.
        words = {}
        for number in range(max(lines.start, within.line), min(lines.stop, within.end_line + 1)):
            line = source.lines[number]
            head = fixed_head(line) if source.context.fixed else free_head(line, None)
            if head and not re.match(r"\s*#(?!\s*include)", line):
                words[number] = NAME.findall(mask(line, 0, head.start)[0].lower())
        if words:
            first = min(words)
            yield Span(within.path, first, 0, first, len(source.lines[first])), list(words.values())


def as_written(db: Database, loc: Loc) -> str:
    """The text at `loc`, with its macros not expanded."""
    span = locate(db, loc)
    if span.line == span.end_line:
        return source_file(db, span.path).lines[span.line][span.column : span.end_column]
    if origins(db, loc):
        raise refusal(db, loc, "this has a macro and runs over several lines, so it cannot be copied")
    return " ".join(spelling(db, loc).split())


def whole_lines(db: Database, unit: UnitId, first: int, last: int) -> range:
    """Those of the statements from `first` to `last`, if new lines can stand before and after them."""
    source, extent = source_file(db, unit.path), extent_of(db, unit, first, last)
    starts = source.scanned.statements.lines
    top, bottom = source.lines[extent.line], source.lines[extent.end_line]
    if is_include_line(top) or is_include_line(bottom):
        raise refusal(db, Loc(unit, first), "this comes from an included file")
    before = bisect_left(starts, extent.line)
    is_shared = before > 0 and source.span(before - 1).end_line == extent.line
    is_shared |= source.span(before, SENTINEL_OFFSET).column != extent.column
    code = fixed_code(bottom, source.context.settings) if source.context.fixed else bottom
    if is_shared or code[extent.end_column :].strip(" \t;")[:1] not in ("", "!"):
        raise refusal(db, Loc(unit, first), "this shares a line with another statement")
    if guard_at(db, unit.path, extent.line) != guard_at(db, unit.path, extent.end_line):
        raise refusal(db, Loc(unit, first), "this starts and ends in different branches of the preprocessor")
    return range(extent.line, extent.end_line + 1)


def statement_on(db: Database, path: Path, line: int) -> Placed | None:
    """The first executable one that a line is part of."""
    for loc in statements_at(db, path, line):
        if line <= last_line_of(db, loc.unit, loc.index) and (found := placed(db, loc.unit).get(loc.index)):
            return found
    return None


def comments_on(db: Database, unit: UnitId, lines: range) -> Iterator[str]:
    """Those on and between the lines of a statement that is to be written anew."""
    source = source_file(db, unit.path)
    for number in lines:
        line = source.lines[number]
        head = (
            fixed_head(line)
            if source.context.fixed
            else free_head(line, "omp" if number > lines[0] else None)
        )
        if line.lstrip().startswith("#"):
            span = Span(unit.path, number, 0, number, len(line))
            raise Refusal(Note(span, "this line of the preprocessor lies inside a statement"))
        if head and _CONDITIONAL[source.context.fixed].match(line):
            span = Span(unit.path, number, 0, number, len(line))
            raise Refusal(
                Note(span, "only OpenMP builds have this line, and all would have what replaces it")
            )
        if head is None:
            comment = "!" + line.strip()[1:] if line.strip() else ""
        else:
            comment = line[head.start + len(mask(line, 0, head.start)[0]) :].strip()
        if comment:
            yield comment


def is_pure(db: Database, unit: UnitId) -> bool:
    signature = unit_signature(db, unit)
    prefixes = signature.prefixes if signature else frozenset()
    return bool(prefixes & {"pure", "elemental", "simple"}) and "impure" not in prefixes
