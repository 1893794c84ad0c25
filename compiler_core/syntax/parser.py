"""Parses one statement or directive."""

from __future__ import annotations

from contextlib import suppress

from compiler_core.patterns import regex
from compiler_core.project import limits
from compiler_core.query import memo
from compiler_core.source.model import Statement
from compiler_core.syntax.cursor import Cursor, ParseError
from compiler_core.syntax.depth import check_depth
from compiler_core.syntax.read_directives import directive
from compiler_core.syntax.read_statements import fortran_statement
from compiler_core.syntax.recovery import bad_statement, bracket_error
from compiler_core.syntax.statements import Stmt

_DEC_COMPONENT = regex(
    r"(?P<kept>\.(?:eq|ne|[lg][te]|and|x?or|not|n?eqv|true|false)\b\.?|(?<![\w$])\d+\.)"
    r"|(?<=[\w)])\.(?=[a-z])|%(?=fill\b)"
)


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
            and (error := bracket_error(cursor))
            and error.code != "syntax-error"
        ):
            raise error
        stmt = directive(cursor) if statement.kind == "omp" else fortran_statement(cursor, headers)
        if len(cursor.text) > limits.EXPRESSION_DEPTH:
            check_depth(stmt, len(statement.text))
    except ParseError as error:
        cursor.position = 0
        if dec := _with_dec_components(statement, cursor):
            return dec
        return bad_statement(statement, cursor, error)
    return stmt


def _with_dec_components(statement: Statement, cursor: Cursor) -> Stmt | None:
    """The reading in which `a.b` means `a%b`, and `%fill` is a name, as in DEC's structures."""
    respelt = _DEC_COMPONENT.sub(lambda match: match["kept"] or {".": "%", "%": "$"}[match[0]], cursor.text)
    if statement.kind == "omp" or respelt == cursor.text or len(respelt) > limits.EXPRESSION_DEPTH:
        return None
    with suppress(ParseError):
        return fortran_statement(Cursor(cursor.source, respelt, cursor.offsets, 0, cursor.stop), headers=True)
    return None
