"""Reads the type that starts a declaration, a function or an `implicit` rule."""

from __future__ import annotations

from compiler_core.syntax.cursor import Cursor, any_of
from compiler_core.syntax.expressions import Constant, Expr, TypeSpec
from compiler_core.syntax.grammar import arguments
from compiler_core.syntax.type_specs import named_type, sized_type

TYPE_WORDS = (
    *("integer", "real", "complex", "logical", "character", "double precision", "double complex", "byte"),
    *("unsigned", "type", "class", "typeof", "classof", "procedure"),
)
_TYPE = any_of(TYPE_WORDS)


def type_spec(cursor: Cursor) -> TypeSpec:
    start = cursor.skip_blanks()
    word = cursor.keyword(_TYPE)
    if word is None:
        raise cursor.expected("a type")
    word_end = cursor.position
    if cursor.take(r"\*"):
        size = size_or_length(cursor)
        return sized_type(word, size, *cursor.span_from(start))
    group = cursor.optional_group()
    return named_type(word, arguments(group), *cursor.span(start, cursor.position if group else word_end))


def size_or_length(cursor: Cursor) -> Expr:
    start = cursor.skip_blanks()
    if digits := cursor.take(r"\d+"):
        return Constant("integer", digits, None, *cursor.span_from(start))
    group = cursor.group()
    if sizes := arguments(group):
        return sizes[0]
    raise group.expected("a length")
