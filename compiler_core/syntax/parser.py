"""Parses one statement: decides what kind it is, and hands the rest to that kind's reader."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace

from compiler_core.project import limits
from compiler_core.query import memo
from compiler_core.source.macros import how_to_define, looks_like_macro
from compiler_core.source.model import Statement
from compiler_core.syntax import read_declarations, read_executables, read_headers
from compiler_core.syntax.cursor import NAME, Cursor, ParseError, any_of, quote
from compiler_core.syntax.depth import check_depth
from compiler_core.syntax.grammar import expression, read
from compiler_core.syntax.read_declarations import Reader, type_declaration, type_start
from compiler_core.syntax.read_directives import directive, directive_name
from compiler_core.syntax.read_headers import procedure_header, procedure_prefix
from compiler_core.syntax.read_types import TYPE_WORDS
from compiler_core.syntax.statements import (
    Action,
    BadStatement,
    ExecutableStmt,
    Forall,
    ForallStatement,
    Format,
    Goto,
    IfStatement,
    IfThen,
    Opener,
    Stmt,
    Where,
    WhereStatement,
)

_CONSTRUCT_NAME = rf"{NAME}\s*:(?!:)"
_DESIGNATOR_PART = re.compile(rf"\s*(?:%\s*{NAME}|([(\[])|(=)(?!=))")
_DEC_COMPONENT = re.compile(
    r"(?P<kept>\.(?:eq|ne|[lg][te]|and|x?or|not|n?eqv|true|false)\b\.?|(?<![\w$])\d+\.)"
    r"|(?<=[\w)])\.(?=[a-z])|%(?=fill\b)"
)
_HALF_TYPED_END = re.compile(r"en?$|end")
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


@memo
def parse(statement: Statement) -> Stmt:
    """Never fails: what does not parse is a `BadStatement`."""
    return _parse(statement, headers=True)


def parse_without_headers(statement: Statement) -> Stmt:
    """The reading for a place where no procedure can start.

    In fixed form, `real function f(n)` also declares an array, and `module subroutines` opens a module.
    """
    return _parse(statement, headers=False)


def _parse(statement: Statement, headers: bool) -> Stmt:
    cursor = Cursor.over(statement)
    try:
        if (
            len(cursor.text) > limits.PARENTHESES
            and (error := _bracket_error(cursor))
            and error.code != "syntax-error"
        ):
            raise error
        stmt = directive(cursor) if statement.kind == "omp" else _statement(cursor, headers)
        if len(cursor.text) > limits.EXPRESSION_DEPTH:
            check_depth(stmt, len(statement.text))
    except ParseError as error:
        cursor.position = 0
        if dec := _with_dec_components(statement, cursor):
            return dec
        return _bad_statement(statement, cursor, error)
    return stmt


def _with_dec_components(statement: Statement, cursor: Cursor) -> Stmt | None:
    """The reading in which `a.b` means `a%b`, and `%fill` is a name, as in DEC's structures."""
    respelt = _DEC_COMPONENT.sub(lambda each: each["kept"] or {".": "%", "%": "$"}[each[0]], cursor.text)
    if statement.kind == "omp" or respelt == cursor.text or len(respelt) > limits.EXPRESSION_DEPTH:
        return None
    with suppress(ParseError):
        return _statement(Cursor(cursor.source, respelt, cursor.offsets, 0, cursor.stop), headers=True)
    return None


def _statement(cursor: Cursor, headers: bool) -> Stmt:
    if _is_assignment(cursor.copy()):
        assignment: Stmt = read(cursor, "assignment")
        return assignment
    start = cursor.skip_blanks()
    if name := cursor.take(_CONSTRUCT_NAME):
        span = cursor.span_from(start)
        opener = _keyword_statement(cursor)
        if not isinstance(opener, Opener):
            raise ParseError("only a construct such as `do` or `if` can have a name", *span)
        return replace(opener, name=name[:-1])
    if not headers:
        if cursor.keyword("module"):
            return _finished(cursor, _READERS["module"](cursor, "module"))
    elif "function" in cursor.text or "subroutine" in cursor.text:
        header = cursor.copy()
        if prefix := procedure_prefix(header):
            try:
                return procedure_header(header, *prefix)
            except ParseError as error:
                with suppress(ParseError):
                    return _keyword_statement(cursor)
                raise error
    return _keyword_statement(cursor)


def _is_assignment(cursor: Cursor) -> bool:
    """Whether a designator and `=` or `=>` come next, and not the fixed-form `do10i=1,5`."""
    if "=" not in cursor.text or not (name := cursor.take(NAME)):
        return False
    while part := _DESIGNATOR_PART.match(cursor.text, cursor.position, cursor.stop):
        cursor.position = part.end()
        if part[2]:
            return not name.startswith("do") or len(cursor.split(",")) == 1
        if part[1]:
            try:
                cursor.skip_group()
            except ParseError:
                break
    return False


def _keyword(cursor: Cursor) -> str | None:
    found = cursor.keyword(_KEYWORD)
    return _SPACED[found] if found else None


def _keyword_statement(cursor: Cursor) -> Stmt:
    start = cursor.skip_blanks()
    word = _keyword(cursor)
    if word is None:
        raise _unrecognised(cursor)
    if word in TYPE_WORDS:
        if word == "type" and not cursor.peek(r"\("):
            return _finished(cursor, type_start(cursor))
        cursor.position = start
        return type_declaration(cursor)
    return _finished(cursor, _READERS[word](cursor, word))


def _finished(cursor: Cursor, stmt: Stmt) -> Stmt:
    cursor.finish()
    return stmt


def _unrecognised(cursor: Cursor) -> ParseError:
    first = cursor.peek(r"[\w$]+")
    if first is None:
        return cursor.expected("a statement")
    start, end = cursor.span(*first.span())
    shown = quote(cursor.source[start:end])
    message = f"{shown} does not start a Fortran statement, and this is not an assignment"
    word = cursor.source[start:end].split()[0]
    # A macro that is a whole line has no lower case around it to stand out from.
    if looks_like_macro(word, cursor.source) or (word.isupper() and "_" in word):
        message += f"; if `{word[:40]}` is a macro, {how_to_define(word[:40])}"
    return ParseError(message, start, end)


def _action(cursor: Cursor, what: str, only_assignment: bool = True) -> Stmt:
    """The statement that ends a one-line `if`, `where` or `forall`."""
    start = cursor.skip_blanks()
    if cursor.at_end():
        raise cursor.expected(what)
    if _is_assignment(cursor.copy()):
        assignment: Stmt = read(cursor, "assignment")
        return assignment
    nested = _keyword(cursor.copy())
    is_arithmetic_if = nested == "if" and cursor.peek(r".*\)\s*\d[\d\s,]*$") and not cursor.peek(r".*\)\s*if")
    if not only_assignment and nested and (nested != "if" or is_arithmetic_if):
        action = _keyword_statement(cursor)
        if isinstance(action, ExecutableStmt):
            return action
    cursor.position = start
    raise cursor.expected(what)


def _if(cursor: Cursor, _: str) -> Stmt:
    condition = expression(cursor.group())
    if cursor.take(r"then\s*$"):
        return IfThen(condition)
    if cursor.peek(r"\d"):
        start = cursor.position
        targets = read_executables.labels(cursor)
        if len(targets) != 3:
            raise cursor.error("an arithmetic `if` takes three labels", start, cursor.stop)
        return Goto(targets, condition, "arithmetic")
    return IfStatement(condition, _action(cursor, "`then` or a simple statement", only_assignment=False))


def _where(cursor: Cursor, _: str) -> Stmt:
    mask = expression(cursor.group())
    return Where(mask) if cursor.at_end() else WhereStatement(mask, _action(cursor, "an assignment"))


def _forall(cursor: Cursor, _: str) -> Stmt:
    control = read(cursor.group(), "concurrent")
    if cursor.at_end():
        return Forall(control)
    return ForallStatement(control, _action(cursor, "an assignment"))


def _format(cursor: Cursor, _: str) -> Stmt:
    # Edit descriptors are checked by whoever uses them. Hollerith text may hold any bracket or quote.
    start = cursor.skip_blanks()
    cursor.expect(r"\(", "`(`")
    text = cursor.source[cursor.span_from(start)[0] :].rstrip()
    cursor.position = cursor.stop
    if not text.endswith(")"):
        raise cursor.expected("`)`")
    return Format(text)


_READERS: dict[str, Reader] = {
    **read_declarations.READERS,
    **read_executables.READERS,
    **read_headers.READERS,
    "forall": _forall,
    "format": _format,
    "if": _if,
    "include": lambda cursor, word: Action(word, (expression(cursor),)),
    "where": _where,
}
_SPACED = {word.replace(" ", ""): word for word in (*_READERS, *TYPE_WORDS)}
# Without the parenthesis these are `type isotope` or `else if_name` in fixed form.
_KEYWORD = r"(?:type\s*is|typeof|else\s*if)(?=\s*\()|" + any_of(
    set(_SPACED.values()) - {"type is", "typeof", "else if"}
)


def _bracket_error(cursor: Cursor) -> ParseError | None:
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


def _bad_statement(statement: Statement, cursor: Cursor, error: ParseError) -> BadStatement:
    if error.code == "syntax-error":
        error = _bracket_error(cursor) or error
    words = tuple(re.findall(NAME, statement.text.lower()))
    bad = BadStatement(error.message, error.start, error.end, error.code, names=words)
    if statement.kind == "omp":
        leaves, is_end = directive_name(cursor)
        return replace(bad, role="closer" if is_end else "directive", construct=" ".join(leaves))
    if _is_assignment(cursor.copy()) and not (statement.fixed and cursor.peek("do")):
        return replace(bad, role="action")
    cursor.take(_CONSTRUCT_NAME)
    header = cursor.copy()
    if error.code == "syntax-error" and (prefix := procedure_prefix(header)):
        return replace(bad, role="opener", construct=prefix[2], names=(header.take(NAME) or "", *words))
    word = _keyword(cursor) or ""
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
