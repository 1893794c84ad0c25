"""Decides what kind a Fortran statement is, and hands the rest to that kind's reader.

Keywords are not reserved, so the order matters. A designator followed by `=` or `=>` is an assignment,
whatever its first word. Then come a construct's name, the header of a procedure, and last the leading
keyword.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from compiler_core.patterns import regex
from compiler_core.source.macros import how_to_define, looks_like_macro
from compiler_core.syntax import read_declarations, read_executables, read_headers
from compiler_core.syntax.cursor import NAME, Cursor, ParseError, any_of, quote
from compiler_core.syntax.grammar import expression, read
from compiler_core.syntax.read_declarations import Reader, type_declaration, type_start
from compiler_core.syntax.read_headers import procedure_header, procedure_prefix
from compiler_core.syntax.read_types import TYPE_WORDS
from compiler_core.syntax.statements import (
    Action,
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

CONSTRUCT_NAME = rf"{NAME}\s*:(?!:)"
_DESIGNATOR_PART = regex(rf"\s*(?:%\s*{NAME}|([(\[])|(=)(?!=))")


def fortran_statement(cursor: Cursor, headers: bool) -> Stmt:
    if is_assignment(cursor.copy()):
        assignment: Stmt = read(cursor, "assignment")
        return assignment
    start = cursor.skip_blanks()
    if name := cursor.take(CONSTRUCT_NAME):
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


def is_assignment(cursor: Cursor) -> bool:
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


def keyword(cursor: Cursor) -> str | None:
    found = cursor.keyword(_KEYWORD)
    return _SPACED[found] if found else None


def _keyword_statement(cursor: Cursor) -> Stmt:
    start = cursor.skip_blanks()
    word = keyword(cursor)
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
    if is_assignment(cursor.copy()):
        assignment: Stmt = read(cursor, "assignment")
        return assignment
    nested = keyword(cursor.copy())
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
