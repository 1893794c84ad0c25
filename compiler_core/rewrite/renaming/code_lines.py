"""The code of each line in every `#if` branch, for a search by words in text that was not read as statements.

Strings are masked, also where they go on from the line before. A word cannot be found by line if it is split
by a continuation, or by fixed form's blanks, so `has_split_word` looks at the lines of a statement together.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from compiler_core.patterns import regex
from compiler_core.records import NamedTuple
from compiler_core.source.file import SourceFile
from compiler_core.source.forms import fixed_code, fixed_head, free_head
from compiler_core.source.literals import OpenLiteral, mask
from compiler_core.source.model import Kind, Statement
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.parser import parse
from compiler_core.syntax.tree import walk
from compiler_core.xref.search import word_pattern

_BRANCH = regex(r"\s*#\s*(if|el|endif)?", re.IGNORECASE)


class CodeLine(NamedTuple):
    number: int
    code: str
    """In its columns, without a label, a sentinel, the marks of continuation or a comment."""
    start: int
    continues: bool


def code_lines(source: SourceFile) -> Iterator[CodeLine]:
    left_open: tuple[Kind | None, OpenLiteral] = None, 0
    at_ifs = []
    for number, line in enumerate(source.lines):
        if branch := _BRANCH.match(line):
            word = (branch[1] or "").lower()
            if word == "if":
                at_ifs.append(left_open)
            elif word and at_ifs:
                left_open = at_ifs[-1] if word == "el" else left_open
                del at_ifs[len(at_ifs) - (word == "endif") :]
            continue
        kind, literal = left_open
        line = fixed_code(line, source.context.settings) if source.context.fixed else line
        if head := fixed_head(line) if source.context.fixed else free_head(line, kind):
            continues = head.continues if source.context.fixed else kind is not None
            code, literal = mask(line, literal if continues else 0, head.start)
            goes_on = not source.context.fixed and (line if literal else code).rstrip().endswith("&")
            left_open = head.kind if goes_on else None, literal
            code = code.rstrip()[:-1] if goes_on else code
            yield CodeLine(number, " " * head.start + code, head.start, continues)


def statements_of(lines: Sequence[CodeLine]) -> Iterator[Sequence[CodeLine]]:
    starts = [at for at, line in enumerate(lines) if not (at and line.continues)]
    return (lines[start:stop] for start, stop in zip(starts, [*starts[1:], len(lines)], strict=False))


def has_split_word(statement: Sequence[CodeLine], name: str, is_fixed: bool) -> bool:
    text = "".join(line.code[line.start :] for line in statement)
    squeezed = "".join(text.split())
    if name not in squeezed.lower():
        return False
    pattern = word_pattern(name)
    written = len(pattern.findall(squeezed if is_fixed else text))
    if is_fixed:  # A keyword needs no blank after it.
        nodes = walk(parse(Statement(text.strip(), fixed=True)))
        written = max(written, sum(isinstance(node, Name) and node.id == name for node in nodes))
    return written > sum(len(pattern.findall(line.code)) for line in statement)
