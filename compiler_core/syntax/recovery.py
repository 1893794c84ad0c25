"""What to say of a statement that does not parse, and what it seems to have been meant as."""

from __future__ import annotations

import re
from dataclasses import replace

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.source.model import Statement
from compiler_core.syntax import read_declarations
from compiler_core.syntax.cursor import NAME, Cursor, ParseError
from compiler_core.syntax.read_directives import directive_name
from compiler_core.syntax.read_headers import procedure_prefix
from compiler_core.syntax.read_statements import CONSTRUCT_NAME, is_assignment, keyword
from compiler_core.syntax.read_types import TYPE_WORDS
from compiler_core.syntax.statements import BadStatement

_HALF_TYPED_END = regex(r"en?$|end")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_OPENED = {
    **{word: word for word in ("do", "if", "where", "forall", "associate", "block", "critical")},
    **{word: word for word in ("program", "module", "submodule", "block data", "interface", "enum")},
    **dict.fromkeys(("select case", "select type", "select rank"), "select"),
    "abstract interface": "interface",
    "change team": "team",
    "enumeration type": "enum",
}
_DIVIDED = {
    **dict.fromkeys(("else", "else if"), "if"),
    **dict.fromkeys(("case", "case default", "rank", "type is", "class is", "class default"), "select"),
    "else where": "where",
}


def bracket_error(cursor: Cursor) -> ParseError | None:
    """An unclosed string or bracket, which explains an error better than the token where it surfaced."""
    opened: list[int] = []
    for match in re.finditer(r"""'#*'|['"()\[\]{}]""", cursor.text):
        mark, position = match[0], match.start()
        if mark in _BRACKETS:
            opened.append(position)
            if len(opened) > limits.PARENTHESES:
                message = f"parentheses are nested deeper than the limit of {limits.PARENTHESES}"
                return ParseError(message, *cursor.span(*match.span()), "limit-exceeded")
        elif mark in ("'", '"'):
            return cursor.error("this string has no closing quote", position, len(cursor.text))
        elif len(mark) == 1 and (not opened or _BRACKETS[cursor.text[opened.pop()]] != mark):
            return cursor.error(f"this `{mark}` closes nothing", *match.span())
    if opened:
        return cursor.error(f"this `{cursor.text[opened[-1]]}` is never closed", opened[-1], opened[-1] + 1)
    return None


def bad_statement(statement: Statement, cursor: Cursor, error: ParseError) -> BadStatement:
    if error.code == "syntax-error":
        error = bracket_error(cursor) or error
    words = tuple(re.findall(NAME, statement.text.lower()))
    bad = BadStatement(error.message, error.start, error.end, error.code, names=words)
    if statement.kind == "omp":
        leaves, is_end = directive_name(cursor)
        return replace(bad, role="closer" if is_end else "directive", construct=" ".join(leaves))
    if is_assignment(cursor.copy()) and not (statement.fixed and cursor.peek("do")):
        return replace(bad, role="action")
    cursor.take(CONSTRUCT_NAME)
    header = cursor.copy()
    if error.code == "syntax-error" and (prefix := procedure_prefix(header)):
        return replace(bad, role="opener", construct=prefix[2], names=(header.take(NAME) or "", *words))
    word = keyword(cursor) or ""
    if word in _OPENED or (word == "type" and not cursor.peek(r"\(")):
        label = cursor.take(r"\d{1,5}") if word == "do" else None
        names = (cursor.take(NAME) or "", *words)
        terminal = int(label) if label else None
        return replace(bad, role="opener", construct=_OPENED.get(word, word), names=names, terminal=terminal)
    if word in _DIVIDED:
        return replace(bad, role="divider", construct=_DIVIDED[word])
    if word.startswith("end") or (len(words) == 1 and _HALF_TYPED_END.match(words[0])):
        return replace(bad, role="closer", construct=word.removeprefix("end").strip())
    if word in TYPE_WORDS or word in read_declarations.READERS or word == "entry":
        return replace(bad, role="declaration")
    return replace(bad, role="action") if word else bad
