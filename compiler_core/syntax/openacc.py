"""Reads a file's OpenACC directives, which to the rest of the analysis are comments.

It takes the lines as they are written, in every `#if` branch and with macros unexpanded, because a port
copies their text. The arguments of clauses stay text too:

    !$acc parallel loop copyin(a(1:n), b) &     name "parallel loop", with the clauses
    !$acc&  reduction(+:s)                      copyin of "a(1:n)" and "b", and reduction "+" of "s"

A directive that cannot be read has a `problem`. A file without OpenACC costs one search of its text.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.source.forms import fixed_code
from compiler_core.source.literals import mask
from compiler_core.source.reader import SourceFile, source_file
from compiler_core.syntax.cursor import any_of, quote

COMPUTE = ("parallel", "kernels", "serial")
DIRECTIONS = {
    "copy": ("to", "from"),
    "copyin": ("to",),
    "copyout": ("from",),
    "create": (),
    "delete": (),
    "device": ("to",),
    "self": ("from",),
    "host": ("from",),
}
"""What each data clause copies, in OpenMP's words. The last three belong to `update`."""

_NAMES = (
    *COMPUTE, *(f"{name} loop" for name in COMPUTE), "loop", "data", "enter data", "exit data", "host_data",
    "update", "wait", "atomic", "cache", "routine", "declare", "init", "shutdown", "set",
)  # fmt: skip
_NAME_BY_LETTERS = {name.replace(" ", ""): name for name in _NAMES}
_NAME = regex(rf"\s*(end\s*)?({any_of(_NAMES)})", re.IGNORECASE)
_WORD = regex(r"[\s,]*(\w+)\s*")
_MODIFIER = regex(r"\s*([\w\s,.+*-]+?)\s*:(.*)", re.DOTALL)
_OLD_NAME = regex(r"(?:present_or_|p)(?=copy|create)")
_MARK = regex(r"\$(?i:acc)")
"""It starts with a literal, so that it searches a whole file quickly."""
_SENTINELS = {
    False: regex(r"\s*!\$acc(?:\s*&|(?=\s)|$)", re.IGNORECASE),
    True: regex(r"[!c*]\$acc.?", re.IGNORECASE),
}


@immutable
class AccClause:
    name: str
    """In lower case. `pcopy` and `present_or_copy` are `copy`, and so on."""
    text: str | None = None
    """What stands in its parentheses."""

    @property
    def modifier(self) -> str:
        """What precedes a colon, in lower case: the operator of a reduction, or a word such as `readonly`."""
        found = _MODIFIER.fullmatch(self.text or "")
        return "".join(found[1].lower().split()) if found else ""

    @property
    def items(self) -> list[str]:
        found = _MODIFIER.fullmatch(self.text or "")
        return split_list(found[2] if found else self.text or "")


@immutable
class AccDirective:
    name: str
    """Such as `parallel loop`. Empty if it is not known."""
    clauses: tuple[AccClause, ...] = ()
    argument: str | None = None
    """What stands in parentheses after `wait`, `routine` or `cache`."""
    is_end: bool = False
    problem: str = ""
    lines: tuple[int, ...] = ()
    """Its own. Comments and OpenMP's lines may stand between them."""
    comments: tuple[str, ...] = ()
    """Those at the ends of its lines."""

    @property
    def first(self) -> int:
        return self.lines[0]

    @property
    def last(self) -> int:
        return self.lines[-1]

    @property
    def compute(self) -> str:
        """`parallel`, `kernels` or `serial`, alone or combined with `loop`. Empty for any other."""
        word = self.name.partition(" ")[0]
        return word if word in COMPUTE else ""

    def all(self, *names: str) -> list[AccClause]:
        return [clause for clause in self.clauses if clause.name in names]

    def clause(self, name: str) -> AccClause | None:
        return next(iter(self.all(name)), None)

    def items(self, *names: str) -> list[str]:
        return [item for clause in self.all(*names) for item in clause.items]


def _depths(text: str) -> Iterator[tuple[int, str, int]]:
    """Each character outside strings, with its offset and the depth of parentheses after it."""
    depth = 0
    for offset, character in enumerate(mask(text)[0]):
        depth += (character in "([") - (character in ")]")
        yield offset, character, depth


def split_list(text: str) -> list[str]:
    commas = [offset for offset, character, depth in _depths(text) if character == "," and not depth]
    pieces = (text[start + 1 : end] for start, end in zip([-1, *commas], [*commas, len(text)], strict=True))
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]


def designator_key(item: str) -> str:
    """The variable or component that a list item names: `a%b` for `A(i)%b(1:n)`."""
    outside = (character for _, character, depth in _depths(item) if not depth and character not in ") \t")
    return "".join(outside).lower()


@lru_cache(maxsize=4096)
def parse_openacc(text: str) -> AccDirective:
    """`text` is what follows the sentinel, with its lines joined."""
    head = _NAME.match(text)
    if not head:
        return AccDirective("", problem=f"{quote(text.strip())} is not a directive of OpenACC")
    directive = AccDirective(_NAME_BY_LETTERS["".join(head[2].lower().split())], is_end=bool(head[1]))
    closing = [offset for offset, character, depth in _depths(text) if character == ")" and not depth]
    clauses: list[AccClause] = []
    position, argument = head.end(), None
    while rest := text[position:].strip(" \t,"):
        word = _WORD.match(text, position)
        start = word.end() if word else text.index(rest[0], position)
        inner, after = None, bisect_left(closing, start)
        if text.startswith("(", start) and after < len(closing):
            inner, start = text[start + 1 : closing[after]].strip(), closing[after] + 1
        if word:
            clauses.append(AccClause(_OLD_NAME.sub("", word[1].lower()), inner))
        elif inner and position == head.end() and directive.name in ("wait", "routine", "cache"):
            argument = inner
        else:
            return replace(directive, problem=f"this directive cannot be read from {quote(rest)} on")
        position = start
    return replace(directive, clauses=tuple(clauses), argument=argument)


def _rows(source: SourceFile) -> Iterator[tuple[int, re.Match[str]]]:
    """Each line that has a sentinel."""
    content, sentinel = source.text.content, _SENTINELS[source.context.fixed]
    number, position, seen = 0, 0, -1
    for mark in _MARK.finditer(content):
        number, position = number + content.count("\n", position, mark.start()), mark.start()
        if number > seen and (match := sentinel.match(source.lines[number])):
            yield number, match
        seen = number


def _joined(source: SourceFile, rows: list[tuple[int, re.Match[str]]]) -> AccDirective:
    text, comments = "", []
    for _, sentinel in rows:
        line = sentinel.string
        line = fixed_code(line, source.context.settings) if source.context.fixed else line
        code = line[sentinel.end() :][: len(mask(line, 0, sentinel.end())[0])]
        comments.append(line[sentinel.end() + len(code) :].strip())
        if source.context.fixed:
            # Blanks mean nothing there, but only a blank tells `gang` and `vector` apart.
            is_in_list = text.count("(") > text.count(")")
            text = text.rstrip() + code.lstrip() if is_in_list else text + code
            text += " " * (len(line) < 72)
        else:
            text += " " * ("&" not in sentinel[0]) + code.rstrip().removesuffix("&")
    lines = tuple(number for number, _ in rows)
    directive = replace(parse_openacc(text), lines=lines, comments=tuple(filter(None, comments)))
    if any(line.lstrip().startswith("#") for line in source.lines[lines[0] : lines[-1]]):
        return replace(directive, problem="a line of the preprocessor's stands inside this directive")
    if not source.context.fixed and _goes_on(rows[-1][1]):
        return replace(directive, problem="this `&` needs another `!$acc` line after it")
    return directive


def _goes_on(sentinel: re.Match[str]) -> bool:
    return mask(sentinel.string, 0, sentinel.end())[0].rstrip().endswith("&")


@query
def openacc_directives(db: Database, path: Path) -> tuple[AccDirective, ...]:
    source = source_file(db, path)
    starts = source.scanned.statements.lines
    groups: list[list[tuple[int, re.Match[str]]]] = []
    for number, sentinel in _rows(source):
        above, before = groups[-1][-1] if groups else (0, None)
        between = source.statements[bisect_left(starts, above) : bisect_left(starts, number)]
        is_marked = sentinel[0][5:] not in " \t0" if source.context.fixed else before and _goes_on(before)
        if not (before and is_marked and all(statement.kind == "omp" for statement in between)):
            groups.append([])
        groups[-1].append((number, sentinel))
    return tuple(_joined(source, rows) for rows in groups)


def openmp_beside(source: SourceFile, directive: AccDirective) -> range:
    """The indices of the OpenMP directives that no Fortran statement separates from it."""
    start = stop = bisect_left(source.scanned.statements.lines, directive.first)
    while start and source.statements[start - 1].kind == "omp":
        start -= 1
    while stop < len(source.statements) and source.statements[stop].kind == "omp":
        stop += 1
    return range(start, stop)
